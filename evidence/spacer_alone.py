"""Z3's Spacer on a function over ints, with none of kern: python evidence/spacer_alone.py FILE SECONDS

It prints T if no `assert` of the file's last function can fail, F if one can, and N otherwise.
A call stands for any truth value.
"""

import ast
import operator
import sys
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import z3
from z3.z3util import get_vars

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.Not: z3.Not,
    ast.And: z3.And,
    ast.Or: z3.Or,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Run(NamedTuple):
    taken: tuple
    values: dict

    def given(self, condition):
        return Run((*self.taken, condition), self.values)

    def value(self, node):
        match node:
            case ast.Constant(number):
                return z3.BoolVal(number) if isinstance(number, bool) else z3.IntVal(number)
            case ast.Name(name):
                return self.values[name]
            case ast.Call():
                return z3.FreshBool()
            case ast.UnaryOp(op, operand):
                return OPERATORS[type(op)](self.value(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return OPERATORS[type(op)](self.value(left), self.value(right))
            case ast.BoolOp(op, operands):
                return OPERATORS[type(op)](*map(self.value, operands))
        raise NotImplementedError(ast.unparse(node))


def require(solver, run, head):
    clause = z3.Implies(z3.And(*run.taken), head)
    solver.add(z3.ForAll([z3.FreshInt(), *get_vars(clause)], clause))


def after_all(solver, runs, body):
    return reduce(lambda runs, node: [e for run in runs for e in after(solver, run, node)], body, runs)


def after(solver, run, node):
    match node:
        case ast.Assign([ast.Name(name)], value):
            return [Run(run.taken, run.values | {name: run.value(value)})]
        case ast.AugAssign(ast.Name(name) as target, op, value):
            return [Run(run.taken, run.values | {name: run.value(ast.BinOp(target, op, value))})]
        case ast.If(test, then, otherwise):
            holds = run.value(test)
            branches = (holds, then), (z3.Not(holds), otherwise)
            return [e for when, body in branches for e in after_all(solver, [run.given(when)], body)]
        case ast.While(test, body):
            names = list(run.values)
            invariant = z3.FreshFunction(*(z3.IntSort() for _ in names), z3.BoolSort())
            head = Run((invariant(*map(z3.Int, names)),), {each: z3.Int(each) for each in names})
            goes_on = head.value(test)
            for each in (run, *after_all(solver, [head.given(goes_on)], body)):
                require(solver, each, invariant(*(each.values[name] for name in names)))
            return [head.given(z3.Not(goes_on))]
        case ast.Assert(test):
            require(solver, run.given(z3.Not(run.value(test))), z3.BoolVal(False))
            return [run]
        case ast.Return():
            return []
        case ast.Pass():
            return [run]
    raise NotImplementedError(ast.unparse(node))


def main(path: str, seconds: str) -> None:
    function, solver = ast.parse(Path(path).read_text()).body[-1], z3.SolverFor("HORN")
    solver.set(timeout=1000 * int(seconds))
    ints = [each.arg for each in function.args.args if ast.unparse(each.annotation) == "int"]
    after_all(solver, [Run((), {each: z3.Int(each) for each in ints})], function.body)
    print({"sat": "T", "unsat": "F"}.get(str(solver.check()), "N"))


if __name__ == "__main__":
    main(*sys.argv[1:])
