"""Importing two revisions, and running each pair of functions in turn.

This process makes no call itself. It has the old revision only to read its annotations, and each revision
answers in forks of a process of its own. kern starts this twice: to search, with chance under control, and
then to confirm what was found, on the code as it is.
"""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from time import monotonic
from typing import NoReturn

from ....codec import decode
from ...agent.channel import Channel
from ...agent.experiment import Experiment
from ...agent.startup import start
from ...protocol.contracts import ORDERS_FILE
from ...protocol.differences import Compare, Contrasted, Subject
from ..search.domains import NoValues
from .chance import Chance
from .observing import Observer
from .search import UNSTEADY, DifferenceSearch
from .sides import Side
from .versions import Versions
from .witnesses import witness


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> NoReturn:
    channel = Channel(int(descriptor))
    plan, experiment = start(plan_path, channel.descriptor, refusals)
    if experiment is None:
        sys.exit("a comparison runs only as an experiment")
    orders = decode(Compare, Path(plan.temporary, ORDERS_FILE).read_bytes())
    for finding in _findings(orders, experiment):
        channel.send(channel.new_variables(), finding)
    os._exit(0)


def _findings(orders: Compare, experiment: Experiment) -> Iterator[Contrasted]:
    chance = None if orders.confirms else Chance()
    new = Side(lambda: Observer(orders.new, experiment, chance))
    old = Observer(orders.old, experiment, chance, orders.renamed, orders.callees)
    versions = Versions(Side(lambda: old), new, experiment)
    is_spoilt = any("confinement" in each for each in (*old.greeting.values(), *new.greeting.values()))
    for subject in orders.subjects:
        versions.restart()
        if cause := new.greeting.get(subject.new.module) or old.greeting.get(subject.old.module):
            side = "new" if subject.new.module in new.greeting else "old"
            yield Contrasted(cause=f"in the {side} version, {cause}")
        elif is_spoilt:
            yield Contrasted(is_import_spoilt=True)
        else:
            try:
                yield (
                    _confirmed(subject, versions)
                    if orders.confirms
                    else _searched(orders, subject, old, versions)
                )
            except Exception:
                yield Contrasted(cause=f"a fault in kern: {traceback.format_exc()[-300:]}")


def _searched(orders: Compare, subject: Subject, old: Observer, versions: Versions) -> Contrasted:
    try:
        search = DifferenceSearch(orders, subject, old, versions, monotonic() + subject.seconds)
    except NoValues as problem:
        return Contrasted(cause=f"kern cannot make a value for {problem}")
    except Exception as problem:
        return Contrasted(cause=f"it could not be called: {problem}")
    with closing(search):
        return search.finding()


def _confirmed(subject: Subject, versions: Versions) -> Contrasted:
    found = tuple(filter(None, (witness(subject, each, versions) for each in subject.suspects)))
    return Contrasted(witnesses=found, cause="" if found else UNSTEADY)
