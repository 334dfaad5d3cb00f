"""Which variables matter at the head of a loop."""

import ast

from kern.python.modules import bound_names


def live_at(loop: ast.stmt, function: ast.AST) -> set[str]:
    """Those that may be read before they are next assigned. It may give more."""
    found: set[str] = set()

    def before(body: list[ast.stmt], after: set[str]) -> set[str]:
        live = after
        for statement in reversed(body):
            match statement:
                case ast.Assign() | ast.AnnAssign(value=ast.expr()):
                    live = (live - set(bound_names([statement]))) | _read_in(statement)
                case ast.If(test, then, otherwise):
                    live = _read_in(test) | before(then, live) | before(otherwise, live)
                case ast.While(head, inner, otherwise) | ast.For(_, head, inner, otherwise):
                    targets = (
                        set(bound_names([statement.target])) if isinstance(statement, ast.For) else set()
                    )
                    live = live | _read_in(head, *otherwise)
                    live |= exposed(inner) - targets
                    before(inner, live)
                    found.update(live if statement is loop else ())
                case _:
                    live = live | _read_in(statement)
                    found.update(live if loop in ast.walk(statement) else ())
        return live

    def exposed(body: list[ast.stmt]) -> set[str]:
        if id(body) not in known:
            known[id(body)] = before(body, set())
        return known[id(body)]

    known: dict[int, set[str]] = {}
    before(getattr(function, "body", []), set())
    return found


def _read_in(*code: ast.AST) -> set[str]:
    nodes = [node for each in code for node in ast.walk(each)]
    updated = [each.target for each in nodes if isinstance(each, ast.AugAssign)]
    return {e.id for e in nodes if isinstance(e, ast.Name) and (isinstance(e.ctx, ast.Load) or e in updated)}
