"""What a change took away: tests that no longer run, and contracts that are gone or weaker."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kern.gateway.desk import at_desks
from kern.gateway.errors import ContractError
from kern.gateway.gate_tests import Tested
from kern.gateway.survey import Function, Survey
from kern.gateway.weakening import has_other_contract, weakening
from kern.project.configuration import Configuration
from kern.project.fingerprints import smt_tokens
from kern.project.tree import Tree, looks_like_a_test
from kern.testing.launch import Setup
from kern.testing.supervisor import WHOLE_RUN, PytestRefused, observe
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner


class Changes:
    def __init__(self, base: Survey, now: Survey, changed: Collection[str], since: str, setup: Setup) -> None:
        self._base, self._now, self._changed, self._since, self._setup = base, now, changed, since, setup

    def _flag(self, name: str, change: str, message: str, owner: Owner, **details: object) -> Evidence:
        return Evidence(
            source="proof" if owner is Owner.CONTRACT else "test",
            outcome=Outcome.UNKNOWN,
            owner=owner,
            message=f"since {self._since}, {message}; if that is meant, list it under `acknowledged`",
            origin="since",
            part=name,
            details={"change": change, **{key: value for key, value in details.items() if value}},
        )

    def of_contracts(self) -> Iterator[Evidence]:
        before, after = self._functions(self._base), self._functions(self._now)
        added = {each.name: each for name, each in after.items() if name not in before}  # It may have moved.
        pairs = []
        for name, old in before.items():
            if (new := after.get(name) or added.get(old.name)) is None:
                yield self._flag(name, "removed", "its contract was removed", Owner.CONTRACT)
            elif has_other_contract(old, new):
                pairs.append((name, old, new))
        timeout, memory = self._setup.timeout, self._setup.memory
        found = at_desks(lambda desk, p: weakening(desk, *p[1:], timeout), pairs, 1, memory) if pairs else []
        for (name, _, _), each in zip(pairs, found, strict=True):
            if each:
                yield self._flag(name, each[0], each[1], Owner.CONTRACT, witness=each[2])
        scripts = self._scripts(self._now)
        for file, tokens in self._scripts(self._base).items():
            if file not in scripts and tokens not in scripts.values():
                yield self._flag(file, "removed", "this contract was removed", Owner.CONTRACT)
            elif file in scripts and _queries(scripts[file]) < _queries(tokens):
                yield self._flag(file, "removed", "a check-sat was removed from it", Owner.CONTRACT)

    def warnings(self) -> Iterator[str]:
        scripts = self._scripts(self._now)
        for file, tokens in self._scripts(self._base).items():
            if scripts.get(file, tokens) != tokens:
                yield f"{file} changed since {self._since}; it may be weaker, which kern cannot tell"

    def _functions(self, survey: Survey) -> dict[str, Function]:
        found: dict[str, Function] = {}
        for file in (each for each in survey.contracts if each in self._changed):
            with suppress(ContractError):  # What could not be read at the base promised nothing.
                found |= survey.functions(file)
        return found

    def _scripts(self, survey: Survey) -> dict[str, list[bytes]]:
        files = (each for each in survey.contracts if each in self._changed and not each.endswith(".py"))
        return {file: smt_tokens((survey.tree.root / file).read_bytes()) for file in files}

    def of_tests(self, tested: Tested) -> Iterator[Evidence]:
        """Only the tests that did not run now are run at the base, which is usually none."""
        if not self._changed or not any(
            map(looks_like_a_test, [*self._base.tree.files, *self._now.tree.files])
        ):
            return
        setup = replace(self._setup, folder=str(self._base.tree.root), probe=False, reach=False)
        try:
            records = observe(setup, done=[*tested.ran(), *tested.usage.left_out, WHOLE_RUN]).records
        except PytestRefused as refusal:
            records = {WHOLE_RUN: {"cause": str(refusal)}}
        broken = tuple(name for name in tested.ran() if "::" not in name)  # These are reported already.
        renamed = Counter(_body(self._now.tree, each) for each in self._new_tests(tested))
        for name, record in records.items():
            is_skipped = "skipped" in record or any(
                s["outcome"] == "skipped" for s in record.get("steps", ())
            )
            if is_skipped or name.startswith(broken) or WHOLE_RUN in broken:
                continue
            if "::" not in name:
                if name in self._changed or name == WHOLE_RUN or name.endswith("conftest.py"):
                    message = "tests may have been lost, but those at the base could not be collected"
                    yield self._flag(name, "uncompared", message, Owner.HARNESS)
            elif name in tested.claims or name.partition("::")[0] in tested.claims:
                yield self._flag(name, "skipped", "this test is newly skipped", Owner.TEST)
            elif (body := _body(self._base.tree, name)) and renamed[body]:
                renamed[body] -= 1
            else:
                yield self._flag(
                    name, "deleted", "this test was deleted, or is no longer collected", Owner.TEST
                )

    def _new_tests(self, tested: Tested) -> list[str]:
        changed = (name for name in tested.ran() if name.partition("::")[0] in self._changed)
        return [name for name in changed if _body(self._base.tree, name) is None]


def _queries(tokens: list[bytes]) -> int:
    return sum(each in (b"check-sat", b"check-sat-assuming") for each in tokens)


def _body(tree: Tree, test: str) -> str | None:
    """What a test does, whatever it is called and wherever it stands."""
    path, _, case = test.partition("[")
    file, *names = path.split("::")
    node: ast.AST | None = tree.syntax(file)
    for name in names:
        node = {getattr(each, "name", None): each for each in getattr(node, "body", ())}.get(name)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    return case + "".join(map(ast.dump, node.body))


def flagged(claims: Sequence[Claim], flags: Sequence[Evidence], configuration: Configuration) -> list[Claim]:
    """An acknowledged change stands apart, so that it excuses nothing else about its claim."""
    reasons, by_name = dict(configuration.acknowledged), {claim.name: claim for claim in claims}
    apart = []
    for flag in flags:
        if flag.part in by_name and flag.part not in reasons:
            by_name[flag.part] = replace(claim := by_name[flag.part], evidence=(*claim.evidence, flag))
        else:
            name = flag.part + f" ({flag.details['change']})" * (flag.part in by_name)
            path = flag.part.partition("::")[0]
            apart.append(Claim(name=name, path=path, evidence=(flag,), waiver=reasons.get(flag.part)))
    return [*by_name.values(), *apart]
