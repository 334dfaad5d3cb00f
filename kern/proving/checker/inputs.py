"""Answering `Models` and `ReadModel`."""

from pathlib import Path

from kern.checker.certificate import read_json
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.checking.protocol import Accepted, Conclusion, Counterexample, Rejection
from kern.checking.questions import Models, ReadModel
from kern.checking.stored import as_entry
from kern.codec import encode
from kern.inference.inputs import FailingInputSearch, InputSearch
from kern.logic.errors import IllFormed
from kern.logic.transport import write_obligation
from kern.proving.checker.counterexamples import unconfirmed
from kern.python.contracted import contracted
from kern.python.modules import Module

_search: InputSearch


def answer(request: Models | ReadModel) -> str | Accepted | Rejection | None:
    global _search
    if isinstance(request, ReadModel):
        try:
            model = unconfirmed(_search.latest, as_entry(read_json(request.entry)).get("model"))
            return Accepted(Counterexample(_search.accept(model), (), None, None), Conclusion(0))
        except (Rejected, IllFormed, Undetermined) as problem:
            return Rejection(str(problem))
    if request.is_first:
        module = Module(Path(request.path).read_bytes(), Path(request.path))
        node = next((each for _, each in contracted(module) if each.lineno == request.line), None)
        if node is None:  # Its contract is in decorators.
            return None
        _search = (FailingInputSearch if request.should_fail else InputSearch)(module, node)
    obligation = next(_search.obligations, None)
    return encode(write_obligation(obligation)) if obligation else None
