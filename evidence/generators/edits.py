"""Small edits of a function, of the kind that people take for harmless. Some are, and some are not."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from random import Random

# Each is an expression's text, with the texts that may take its place. `A`, `B` and `C` stand for any parts.
_EXPRESSIONS = {
    "A": ["int(A)", "bool(A)", "list(A)", "tuple(A)", "+A", "A + 0", "A * 1", "A[:]", "A or A", "float(A)"],
    "A + B": ["B + A", "A - -B", "[*A, *B]"],
    "A * B": ["B * A"],
    "A - B": ["-(B - A)", "-B + A"],
    "A / B": ["A * (1 / B)", "A // B"],
    "A // B": ["int(A / B)", "divmod(A, B)[0]"],
    "A | B": ["B | A"],
    "A < B": ["B > A", "not A >= B", "A <= B", "A - B < 0"],
    "A <= B": ["B >= A", "not A > B", "A < B or A == B"],
    "A > B": ["B < A", "not A <= B", "A >= B + 1"],
    "A == B": ["B == A", "not A != B", "A in (B,)", "A is B"],
    "A != B": ["not A == B", "A not in [B]"],
    "A is B": ["A == B"],
    "A in B": ["any(k == A for k in B)", "not A not in B", "A in list(B)"],
    "A and B": ["B and A", "B if A else A", "B if A else False", "not (not A or not B)"],
    "A or B": ["B or A", "A if A else B", "A if A is not None else B"],
    "A if B else C": ["C if not B else A", "B and A or C", "(C, A)[bool(B)]"],
    "not A": ["A == 0", "len(A) == 0", "A is None"],
    "-A": ["0 - A", "A * -1"],
    "abs(A)": ["A if A >= 0 else -A", "max(A, -A)"],
    "min(A, B)": ["min(B, A)", "A if A < B else B", "B if B < A else A"],
    "max(A, B)": ["max(B, A)", "A if A > B else B", "B if B > A else A"],
    "list(A)": ["A", "[k for k in A]", "[*A]"],
    "sorted(A)": ["list(A)", "sorted(A, reverse=True)[::-1]"],
    "sum(A)": ["sum(list(A))", "sum(A, 0.0)"],
    "len(A)": ["len(list(A))", "len(set(A))"],
    "A.copy()": ["A", "A[:]"],
    "A.get(B, C)": ["A[B] if B in A else C", "A.get(B) or C", "A.setdefault(B, C)"],
    "[A]": ["(A,)"],
    "[A, B]": ["[B, A]", "[A] + [B]"],
    "{A, B}": ["{B, A}"],
    "[A] * B": ["[A for _ in range(B)]"],
    "Decimal(A)": ["Decimal(A) + Decimal('0.0')", "A"],
    "0": ["False", "0.0", "-0.0"],
    "1": ["True", "1.0", "2"],
    "True": ["1"],
}
_HOLES = ("A", "B", "C")


def _fits(pattern: object, node: object, parts: dict[str, ast.AST]) -> bool:
    if isinstance(pattern, ast.Name) and pattern.id in _HOLES:
        return parts.setdefault(pattern.id, node) is node and not isinstance(node, ast.Starred | ast.Slice)
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(
            _fits(*each, parts) for each in zip(pattern, node, strict=True)
        )
    if isinstance(pattern, ast.AST) and type(pattern) is type(node):
        return all(_fits(part, getattr(node, name), parts) for name, part in ast.iter_fields(pattern))
    return repr(pattern) == repr(node)


class _Replacing(ast.NodeTransformer):
    def __init__(self, new) -> None:
        self._new = new

    def visit(self, node):
        return self._new(node) or self.generic_visit(node)


def _rewritten(node: ast.expr, random: Random) -> ast.expr:
    options = []
    for text, others in _EXPRESSIONS.items():
        if _fits(ast.parse(text, mode="eval").body, node, parts := {}):
            options += [(each, parts) for each in others] * (1 if text == "A" else 20)
    text, parts = random.choice(options) if options else ("A", {"A": node})
    filling = _Replacing(lambda each: isinstance(each, ast.Name) and deepcopy(parts.get(each.id)))
    return filling.visit(ast.parse(text, mode="eval").body)


def _blocks(function: ast.FunctionDef) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(function):
        yield from filter(
            None,
            (
                getattr(node, e, None)
                for e in ("body", "orelse", "finalbody")
                if isinstance(node, ast.stmt | ast.ExceptHandler)
            ),
        )


def _loads(code: ast.AST) -> list[ast.expr]:
    patterns = {each for node in ast.walk(code) if isinstance(node, ast.pattern) for each in ast.walk(node)}
    called = {node.func for node in ast.walk(code) if isinstance(node, ast.Call)}
    found = (e for e in ast.walk(code) if isinstance(e, ast.expr) and e not in patterns and e not in called)
    return [each for each in found if isinstance(getattr(each, "ctx", ast.Load()), ast.Load)]


def _statements(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def _edit(module: ast.Module, function: ast.FunctionDef, random: Random) -> None:
    block = random.choice(list(_blocks(function)))
    place = random.randrange(len(block))
    statement = block[place]
    old = random.choice(_loads(statement) or [ast.Constant(0)])
    variables = sorted(
        {
            e.id
            for e in ast.walk(function)
            if isinstance(getattr(e, "ctx", 0), ast.Store) and isinstance(e, ast.Name)
        }
    )

    def put(text: str) -> None:
        _Replacing(lambda each: each is old and ast.parse(text, mode="eval").body).visit(statement)

    match (
        random.choice(["rewrite"] * 5 + ["swap", "drop", "hoist", "extract", "rename", "reshape", "reshape"]),
        statement,
    ):
        case "swap", _:
            block[place : place + 2] = block[place : place + 2][::-1]
        case "drop", _:
            block[place] = ast.Pass()
        case "hoist", _:
            block[place:place] = _statements(f"hoisted = {ast.unparse(old)}")
            put("hoisted")
        case "extract", _:
            own = {*variables, *(each.arg for each in function.args.args), "k", "j", "c"}
            given = ", ".join(sorted(own & {each.id for each in ast.walk(old) if isinstance(each, ast.Name)}))
            module.body[-1:-1] = _statements(f"def extracted({given}): return {ast.unparse(old)}")
            put(f"extracted({given})")
        case "rename", _ if variables:
            before, after = random.choice(variables), random.choice([*variables, "renamed"])
            for each in ast.walk(function):
                if isinstance(each, ast.Name) and each.id == before:
                    each.id = after
        case "reshape", ast.If(test, then, otherwise):
            block[place] = ast.If(ast.UnaryOp(ast.Not(), test), otherwise or [ast.Pass()], then)
        case "reshape", ast.AugAssign(target, op, given):
            block[place : place + 1] = _statements(
                f"{ast.unparse(target)} = {ast.unparse(ast.BinOp(target, op, given))}"
            )
        case "reshape", ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            pairs = zip(targets, values, strict=False)
            block[place : place + 1] = _statements(
                "\n".join(f"{ast.unparse(a)} = {ast.unparse(b)}" for a, b in pairs)
            )
        case "reshape", ast.For() | ast.While() | ast.Try() if statement.orelse or getattr(
            statement, "finalbody", 0
        ):
            last = "finalbody" if getattr(statement, "finalbody", 0) and statement.handlers else "orelse"
            block[place + 1 : place + 1] = getattr(statement, last)
            setattr(statement, last, [])
        case "reshape", ast.Break() | ast.Continue():
            block[place] = ast.Continue() if isinstance(statement, ast.Break) else ast.Break()
        case _:
            put(f"({ast.unparse(_rewritten(old, random))})")


def versions(source: str, random: Random, count: int) -> tuple[str, list[str]]:
    """Of a generated program: a module that ends with its function `run`, and up to so many edits of that."""
    module = ast.parse(source)
    *_, function, _ = module.body
    del module.body[-1]
    result = function.body[-1].value
    if (
        isinstance(result, ast.Tuple) and random.random() < 0.7
    ):  # A part that cannot be proved would hide the rest.
        result.elts = random.sample(result.elts, random.choice([1, 1, 2]) if result.elts[1:] else 1)
    if random.random() < 0.15:
        function.body[-1] = _statements(
            f"print({ast.unparse(result)[1:-1] if isinstance(result, ast.Tuple) else 0})"
        )[0]
    edited = {}
    for _ in range(count):
        copy = deepcopy(module)
        try:
            _edit(copy, copy.body[-1], random)
            compile(text := ast.unparse(ast.fix_missing_locations(copy)), "", "exec")
        except (SyntaxError, ValueError):
            continue
        edited[text] = None
    edited.pop(old := ast.unparse(module), None)
    return old, list(edited)
