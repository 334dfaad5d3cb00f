"""icontract's and deal's decorators, as the markers that say the same."""

import ast
from collections.abc import Iterator, Mapping

from kern.python.conditions import OLD, names_in
from kern.python.markers import Marker, parse_marker

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_ON_FUNCTIONS = {
    *("icontract.require", "icontract.ensure", "icontract.snapshot"),
    *("deal.pre", "deal.post", "deal.ensure", "deal.raises", "deal.safe"),
}
_ON_CLASSES = {"icontract.invariant", "deal.inv"}
_FIRST_LINE = "first_line_with_contracts"


class _Unreadable(Exception):
    """No marker is sure to say the same."""


def first_line(node: _Function | ast.ClassDef) -> int:
    """As CPython counts it: that of its first decorator, even if that has become a marker."""
    line: int = getattr(node, _FIRST_LINE, min(each.lineno for each in (node, *node.decorator_list)))
    return line


def take_decorators(tree: ast.Module) -> dict[ast.stmt, list[Marker]]:
    """Removes them from the tree. If one cannot be read, all on its owner stay, and it is a claim still."""
    imported = _imported(tree)
    found: dict[ast.stmt, list[Marker]] = {}
    heirs = set(_overriding(tree, imported)) if imported else set()
    for node in ast.walk(tree) if imported else ():
        if not isinstance(node, _Function | ast.ClassDef):
            continue
        is_class = isinstance(node, ast.ClassDef)
        # Both libraries check the innermost first.
        named = {each: _full_name(each, imported) for each in reversed(node.decorator_list)}
        known = {e: name for e, name in named.items() if name in (_ON_CLASSES if is_class else _ON_FUNCTIONS)}
        if not known:
            continue
        try:
            if node in heirs:
                raise _Unreadable
            markers = list(_markers(node, {e: name for e, name in known.items() if not _is_disabled(e)}))
        except (_Unreadable, SyntaxError):
            markers = [parse_marker("invariant" if is_class else "requires", "True", node.lineno)]
        else:
            setattr(node, _FIRST_LINE, first_line(node))
            node.decorator_list = [each for each in node.decorator_list if each not in known]
        if markers:
            found[node] = markers
    return found


def _imported(tree: ast.Module) -> dict[str, str]:
    """The full name of each name that an import takes from these libraries, and nothing else binds."""
    found, others = {}, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for each in node.names:
                if (prefix + each.name).split(".")[0] in ("icontract", "deal"):
                    found[each.asname or each.name] = prefix + each.name
                else:
                    others.add(each.asname or each.name)
    for node in tree.body:
        if isinstance(node, _Function | ast.ClassDef):
            others.add(node.name)
        elif isinstance(node, ast.Assign):
            others |= names_in(*node.targets)
    return {name: full for name, full in found.items() if name not in others}


def _full_name(node: ast.expr, imported: Mapping[str, str]) -> str:
    head, dot, rest = ast.unparse(node.func if isinstance(node, ast.Call) else node).partition(".")
    return imported[head] + dot + rest if head in imported else ""


def _overriding(tree: ast.Module, imported: Mapping[str, str]) -> Iterator[_Function]:
    """Methods to which `icontract.DBC` adds the contracts of those that they override."""
    inherited: dict[str, set[str]] = {}
    for node in (each for each in tree.body if isinstance(each, ast.ClassDef)):
        parents = [*node.bases, *(each.value for each in node.keywords)]
        bases = [inherited[name] for name in map(ast.unparse, node.bases) if name in inherited]
        if bases or any(_full_name(each, imported).startswith("icontract.DBC") for each in parents):
            methods = [each for each in node.body if isinstance(each, _Function) and each.name != "__init__"]
            yield from (each for each in methods if any(each.name in base for base in bases))
            inherited[node.name] = {
                each.name for each in methods if any(_full_name(d, imported) for d in each.decorator_list)
            }.union(*bases)


def _is_disabled(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Call) and "enabled=False" in map(ast.unparse, decorator.keywords)


def _markers(owner: _Function | ast.ClassDef, decorators: Mapping[ast.expr, str]) -> Iterator[Marker]:
    if isinstance(owner, ast.ClassDef):
        for each, name in decorators.items():
            condition = _lambda(each)
            text = _deals(condition, ["self"], is_invariant=True) if name == "deal.inv" else None
            yield parse_marker("invariant", text or _icontracts(condition, ["self"], {}), condition.lineno)
        return
    signature = owner.args
    names = [each.arg for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]
    is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(owner))
    if signature.vararg or signature.kwarg or is_generator or {"result", OLD} & set(names):
        raise _Unreadable
    olds = dict(_snapshot(each, names) for each, name in decorators.items() if name == "icontract.snapshot")
    lists = [each for each, name in decorators.items() if name in ("deal.raises", "deal.safe")]
    if lists:  # Each must allow an exception.
        listed = [list(map(ast.unparse, getattr(each, "args", ()))) for each in lists]
        allowed = [name for name in listed[0] if all(name in each for each in listed)]
        yield from (
            parse_marker("raises", each, lists[0].lineno) for each in allowed or ["Exception if False"]
        )
    for each, name in decorators.items():
        match name:
            case "icontract.require":
                kind, text = "requires", _icontracts(_lambda(each), names, {})
            case "icontract.ensure":
                kind, text = "ensures", _icontracts(_lambda(each), [*names, "result"], olds)
            case "deal.pre":
                kind, text = "requires", _deals(_lambda(each), names)
            case "deal.post":
                kind, text = "ensures", _deals(_lambda(each), ["result"], hidden=names)
            case "deal.ensure":
                kind, text = "ensures", _deals(_lambda(each), [*names, "result"])
            case _:
                continue
        yield parse_marker(kind, text, _lambda(each).lineno)


def _lambda(decorator: ast.expr) -> ast.Lambda:
    if isinstance(decorator, ast.Call):
        named = (
            each.value for each in decorator.keywords if each.arg in ("condition", "capture", "validator")
        )
        if isinstance(found := next(iter([*decorator.args, *named]), None), ast.Lambda):
            return found
    raise _Unreadable


def _own(condition: ast.Lambda) -> list[str]:
    signature = condition.args
    return [each.arg for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]


def _snapshot(decorator: ast.expr, names: list[str]) -> tuple[str, str]:
    """Its name, which is by default that of the lambda's parameter, and what stands for it."""
    capture, call = _lambda(decorator), decorator if isinstance(decorator, ast.Call) else None
    given = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "name")] if call else []
    match given or _own(capture):
        case [ast.Constant(str(name))] | [str(name)]:
            return name, f"{OLD}({_icontracts(capture, names, {})})"
    raise _Unreadable


def _icontracts(condition: ast.Lambda, names: list[str], olds: Mapping[str, str]) -> str:
    """icontract passes arguments by name."""
    own = _own(condition)
    meanings = {name: name for name in own if name in names}
    meanings |= {f"OLD.{name}": text for name, text in olds.items() if "OLD" in own}
    return _substituted(condition, condition.body, meanings, names)


def _deals(
    condition: ast.Lambda, names: list[str], hidden: list[str] | None = None, is_invariant: bool = False
) -> str:
    """deal passes them as they were given, and `result` by name. A lone `_` has them all as attributes."""
    own, body = _own(condition), _without_message(condition.body)
    if own == ["_"] and hidden is None:
        fields = (each.attr for each in ast.walk(body) if isinstance(each, ast.Attribute))
        meanings = {f"_.{n}": f"self.{n}" for n in fields} if is_invariant else {f"_.{n}": n for n in names}
    else:
        by_name = {each.arg for each in condition.args.kwonlyargs} | ({"result"} if hidden is None else set())
        places = [name for name in names if name not in by_name]
        meanings = dict(zip([name for name in own if name not in by_name], places, strict=False))
        meanings |= {name: name for name in by_name if name in own and name in names}
    return _substituted(condition, body, meanings, [*names, *(hidden or ())])


def _without_message(body: ast.expr) -> ast.expr:
    """To deal, a string is the message of a condition that fails."""
    match body:
        case ast.Constant(str()) | ast.JoinedStr():
            return ast.Constant(False)
        case ast.BoolOp(ast.Or(), [*parts, ast.Constant(str()) | ast.JoinedStr()]):
            return ast.BoolOp(ast.Or(), parts) if parts[1:] else parts[0]
        case ast.BoolOp(operator, parts):
            return ast.BoolOp(operator, list(map(_without_message, parts)))
        case ast.IfExp(test, then, otherwise):
            return ast.IfExp(test, _without_message(then), _without_message(otherwise))
    return body


def _substituted(condition: ast.Lambda, body: ast.expr, meanings: Mapping[str, str], names: list[str]) -> str:
    """`names` are those that a marker would see, and the lambda does not."""
    own = {each.arg for each in ast.walk(condition.args) if isinstance(each, ast.arg)}
    inner = {each.arg for each in ast.walk(body) if isinstance(each, ast.arg)}
    inner |= {e.id for e in ast.walk(body) if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store)}

    class Substitution(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not isinstance(node, ast.Name | ast.Attribute):
                return self.generic_visit(node)
            if (text := ast.unparse(node)) in meanings:
                meaning = ast.parse(meanings[text], mode="eval").body
                if meanings[text] != text and inner & (names_in(meaning) | names_in(node)):
                    raise _Unreadable
                return meaning
            if text in own or (text in (*names, OLD) and text not in inner):
                raise _Unreadable
            return self.generic_visit(node)

    # On a copy, since the decorator stays if it is unreadable.
    return ast.unparse(Substitution().visit(ast.parse(ast.unparse(body), mode="eval").body))
