"""`kern.test`, and the command of that name."""

from dataclasses import replace
from typing import Unpack

from kern.gate.conclusion import concluded
from kern.gate.options import ProbeOptions, open_project
from kern.project.sources import PathLike
from kern.testing.strength import strictly
from kern.verdict.claims import Report


def test(*pytest_arguments: PathLike, folder: PathLike = ".", **options: Unpack[ProbeOptions]) -> Report:
    """Run pytest in `folder`, and give each test one outcome.

    The options are those of the command: `config`, `python`, `sources`, `timeout`, `memory`, `jobs`,
    `retries`, `max_discarded`, `probe`, `strict` and `unconfined`, and also `progress`. What the call does
    not give comes from the project's configuration. Raises `UsageError`.
    """
    project = open_project(folder, pytest_arguments, options)
    project = project.with_experiments() if options.get("probe", True) else project
    configuration, claims = project.configuration, list(project.run_tests(project.setup).claims.values())
    claims = strictly(claims) if configuration.strict else claims
    waived = (replace(each, waiver=configuration.waiver(each.name, each.verdict)) for each in claims)
    return concluded(
        Report(claims=tuple(waived), warnings=tuple(project.warnings())), project, is_whole=False
    )


vars(test)["__test__"] = False  # Or pytest would collect it from a module that imports it.
