"""A change since a commit, and the contracts that it removed or weakened."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kern.gate.changes.contract_text import Side
from kern.gate.changes.functions import UNDECIDED, WITH_FIRST_RAISES, Comparison, Loss
from kern.gate.changes.helpers import Helper
from kern.gate.changes.scripts import Query, queries, script_loss
from kern.gate.claims import functions_in, scoped_nodes
from kern.gate.inventory import Function, Inventory
from kern.logic.terms import Terms
from kern.project import git, revisions
from kern.project.configuration import Configuration
from kern.project.errors import ContractError
from kern.project.tree import Tree
from kern.proving.pool import WorkerPair, on_pairs
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

ADVICE = "; if that is meant, list it under `acknowledged`"
_MOST_NAMED = 3


class Change(NamedTuple):
    """The project at the base and now, each under its own configuration."""

    base: Inventory
    now: Inventory
    files: Collection[str]
    since: str
    outside: Collection[str] = ()  # Changed files that are not the project's, though a test may read them.

    def flag(self, name: str, owner: Owner, loss: Loss) -> Evidence:
        return Evidence(
            source="proof" if owner is Owner.CONTRACT else "test",
            outcome=Outcome.UNKNOWN,
            owner=owner,
            message=f"since {self.since}, {loss.message}{ADVICE}",
            origin="since",
            part=name,
            details={"change": loss.change, **({"witness": dict(loss.witness)} if loss.witness else {})},
        )

    def unsmudged_files(self) -> set[str]:
        root = str(self.now.tree.root)
        return revisions.unsmudged_files(root, git.branch_point(root, self.since))

    def touches(self, inventory: Inventory, file: str) -> bool:
        return not inventory.tree.closure(file).isdisjoint(self.files)


_Question = tuple[str, Callable[[WorkerPair], Loss | None]]


def lost_contracts(change: Change, setup: Setup) -> list[Evidence]:
    found = [*_of_functions(change, setup.timeout), *_of_scripts(change, setup.timeout)]
    losses = on_pairs(lambda pair, each: each[1](pair), found, 1, setup.memory) if found else []
    named = [(name, loss) for (name, _), loss in zip(found, losses, strict=True) if loss]
    return list(_once_for_each_helper(change, named))


def _once_for_each_helper(change: Change, losses: Iterable[tuple[str, Loss]]) -> Iterator[Evidence]:
    """An edit that could not be judged is one flag, however many contracts reach it."""
    users: dict[Helper, dict[str, Loss]] = defaultdict(dict)
    for name, loss in losses:
        if loss.helpers and loss.change == "changed" and not change.now.configuration.acknowledgement(name):
            for each in loss.helpers:
                users[each][name] = loss
            continue
        through = "".join(f", through `{h.name}` ({h.file}:{h.line})" for h in loss.helpers[:_MOST_NAMED])
        yield change.flag(name, Owner.CONTRACT, loss._replace(message=loss.message + through))
    for helper, reaching in users.items():
        more = f" and {len(reaching) - _MOST_NAMED:,} more" if len(reaching) > _MOST_NAMED else ""
        why = next(iter(reaching.values())).message.removeprefix(UNDECIDED)
        message = (
            f"`{helper.name}` changed at {helper.file}:{helper.line}, and the contracts that depend on it "
            f"were not shown to be as strong ({', '.join(list(reaching)[:_MOST_NAMED])}{more}): {why}"
        )
        flag = change.flag(helper.claim, Owner.CONTRACT, Loss("changed", message))
        yield replace(flag, details={**flag.details, "line": helper.line})


def is_due_to_code(flag: Evidence) -> bool:
    """Whether it says only that the code under its name was edited, so that a proof of sameness lifts it."""
    return flag.details["change"] == "changed" and (
        "line" in flag.details or WITH_FIRST_RAISES in flag.message
    )


def _removed(change: Change, name: str) -> _Question:
    how = "excluded" if change.now.excludes(name.partition("::")[0]) else "removed"
    return name, lambda _: Loss("removed", f"its contract was {how}")


def contracted_functions(inventory: Inventory, files: Collection[str]) -> dict[str, Function]:
    found: dict[str, Function] = {}
    for file in (each for each in inventory.contracts if each in files):
        with suppress(ContractError):  # `uncompared` deals with what the base could not read.
            found |= inventory.functions(file)
    return found


def _successions(change: Change) -> Iterator[tuple[str, Function, str | None]]:
    """Each contracted function of the base that the change may affect, and its present name if any."""
    base, now = change.base, change.now
    files = set(base.contracts) ^ set(now.contracts)
    files |= {file for each in (base, now) for file in each.contracts if change.touches(each, file)}
    before, after = contracted_functions(base, files), contracted_functions(now, files)
    added = {name: each for name, each in after.items() if name not in before}
    for name, old in before.items():
        present = name if name in after else _successor(change, name, old, added, after)
        added.pop(present or "", None)
        yield name, old, present


def former_names_of(change: Change) -> dict[str, str]:
    """For each present function or script that the base had a contract for, its name there."""
    base, now = change.base, change.now
    found = {name: name for name in contracted_functions(base, set(base.contracts))}
    found |= {present: name for name, _, present in _successions(change) if present}
    before, after = ({file for file in each.contracts if not file.endswith(".py")} for each in (base, now))
    gone = min(before - after, default=None)  # Any new script may have taken its place.
    return found | {file: former for file in after if (former := file if file in before else gone)}


def _of_functions(change: Change, timeout: float) -> Iterator[_Question]:
    now, sides = change.now, (Side(change.base), Side(change.now))
    for name, old, present in _successions(change):
        if present is None:
            yield _removed(change, name)
            continue
        new = now.functions(present.rpartition("::")[0])[present]
        if (comparison := Comparison(old, new, *sides)).has_changed:
            yield name, partial(comparison.loss, timeout=timeout)


def _successor(
    change: Change, name: str, old: Function, added: dict[str, Function], contracted: Collection[str]
) -> str | None:
    """The same function, moved or renamed. A copy does not count while the original lives on unchecked."""
    for file in {old.file, *change.files}:
        namesake = f"{file}::{old.name}"
        is_new = namesake == name or namesake not in functions_in(change.base.tree, file)
        if is_new and namesake not in contracted and namesake in functions_in(change.now.tree, file):
            return None
    body = list(map(ast.dump, old.node.body))
    moved = [key for key, each in added.items() if each.name == old.name]
    renamed = [key for key, each in added.items() if list(map(ast.dump, each.node.body)) == body]
    candidates = [key for key in moved if key in renamed] or moved or renamed
    candidates.sort(key=lambda key: -len({*key.split("/")} & {*name.split("/")}))  # The most alike first.
    return next((key for key in candidates if _inherits_name(change.now.tree, old, added[key])), None)


def _inherits_name(tree: Tree, old: Function, new: Function) -> bool:
    """Whether the old name, if its file still binds it, is just an alias of the new function."""
    name, heir = old.name.rpartition(".")[2], new.node.name
    for prefix, node in scoped_nodes(tree.syntax(old.file)):
        match node:
            case ast.alias(source, alias) if prefix + (alias or source) == old.name:
                pass
            case ast.Assign(targets, value) if prefix + name == old.name and name in map(
                ast.unparse, targets
            ):
                source = ast.unparse(value)
            case ast.AnnAssign(ast.Name(target), _, ast.expr() as value) if prefix + target == old.name:
                source = ast.unparse(value)
            case _:
                continue
        if not re.fullmatch(
            rf"((static|class)method\()?(\w+\.)*{heir}\)?", source
        ) or new.file not in tree.closure(old.file):
            return False
    return True


def _of_scripts(change: Change, timeout: float) -> Iterator[_Question]:
    files = {*change.files, *set(change.base.contracts) ^ set(change.now.contracts)}
    terms = Terms()

    def scripts(inventory: Inventory) -> dict[str, list[Query]]:
        listed = (each for each in inventory.contracts if each in files and not each.endswith(".py"))
        return {file: queries(inventory.source(file).text, terms) for file in listed}

    before, after = scripts(change.base), scripts(change.now)
    kept = {query for each in after.values() for query in each}  # One may have moved to another file.
    added = [query for file, each in after.items() if file not in before for query in each]
    for file, old in before.items():
        lost = [each for each in old if each not in kept]
        if not old and "check-sat" in change.base.source(file).text:
            yield file, lambda _: Loss("uncompared", "it changed, and was ill-formed before")
        elif lost and (new := [each for each in after.get(file, added) if each not in old]):
            yield file, partial(script_loss, old=lost, new=new, timeout=timeout)
        elif lost and file in after:
            yield file, lambda _: Loss("removed", "a check-sat was removed from it")
        elif lost:
            yield _removed(change, file)


def flagged(claims: Sequence[Claim], flags: Sequence[Evidence], configuration: Configuration) -> list[Claim]:
    """An acknowledged change stands apart, so that it excuses nothing else about its claim."""
    by_name, apart = {claim.name: claim for claim in claims}, []
    for flag in flags:
        _, reason = configuration.acknowledgement(flag.part) or (None, None)
        if flag.part in by_name and not reason:
            by_name[flag.part] = replace(claim := by_name[flag.part], evidence=(*claim.evidence, flag))
        else:
            name = f"{flag.part} ({flag.details['change']})" if flag.part in by_name else flag.part
            path = (
                configuration.file if flag.details["change"] == "loosened" else flag.part.partition("::")[0]
            )
            apart.append(
                Claim(name=name, path=path, line=flag.details.get("line"), evidence=(flag,), waiver=reason)
            )
    return [*by_name.values(), *apart]
