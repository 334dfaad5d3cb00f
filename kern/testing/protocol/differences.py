"""Two versions of some functions to run side by side, and the calls on which they differ."""

from dataclasses import field
from typing import Any, Optional

from ...codec import Message
from .contracts import Described


class Sample(Message):
    """A call to start from: one that a test made, or that the solver proposes."""

    values: dict[str, str]  # Code for each argument, by parameter.
    imports: dict[str, str] = field(default_factory=dict)  # For each name in that code, `module:name`.
    types: dict[str, str] = field(default_factory=dict)  # Of those arguments that have a plain one.


class TakeSamples(Message):
    functions: dict[str, tuple[str, int, str]]  # By claim: the file, first line and name of its code.
    ignored: list[str]  # Files of tests.
    seconds: float


class Sampled(Message):
    claim: str
    sample: Sample


class Trial(Message):
    """One call, as code that either version can run."""

    values: dict[str, str]  # Code for each variable that the expressions use, in order.
    old: str
    new: str
    imports: dict[str, str]
    watched: list[str]  # Globals to compare afterwards, as names among the imports or their attributes.


class Suspect(Message):
    """A difference that did not depend on the clock, chance or the order of sets."""

    trial: Trial
    digest: str  # Of what differed.
    is_whole: bool  # Else only the ending is steady, and not the value that was returned.
    is_guessed: bool


class Version(Message):
    module: str
    name: str
    lines: dict[str, list[int]]  # Those that changed, by file.


class Subject(Message):
    claim: str
    old: Version
    new: Version
    described: Described  # The old version's contract.
    variables: list[tuple[str, str]]  # The globals and classes that it may use: a module and a name.
    literals: list[Any]  # On the lines that changed.
    samples: list[Sample]
    effort: int  # In calls.
    most: int  # Differences.
    seconds: float
    has_new_signature: bool  # Whether the names of its parameters changed.
    suspects: list[Suspect] = field(default_factory=list)


class Revision(Message):
    """Paths are absolute."""

    root: str
    import_roots: list[str]
    modules: dict[str, str]  # The files of those to import.
    files: list[str]  # All that the functions may use.


class Compare(Message):
    old: Revision
    new: Revision
    subjects: list[Subject]
    callees: list[Described]
    renamed: dict[str, str]  # Classes, from old to new.
    confirms: bool = False  # Whether to run the suspects on the code as it is, in place of a search.


class Witness(Message):
    kind: str
    values: dict[str, str]  # The call, before and after.
    text: str
    pytest: Optional[str]
    is_guessed: bool


class Contrasted(Message):
    """What running one function showed."""

    suspects: tuple[Suspect, ...] = ()
    witnesses: tuple[Witness, ...] = ()
    calls: int = 0  # On which the versions agreed.
    cause: str = ""  # What was in the way.
    is_import_spoilt: bool = False  # Perhaps by another function's module.
