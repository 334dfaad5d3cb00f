"""The process that infers hints. It reads the contract for itself, and tells the checker nothing."""

from collections.abc import Iterator

from kern.checking.functions import FunctionChecker
from kern.checking.garbage import tidy
from kern.checking.implications import Implication
from kern.checking.protocol import Read
from kern.inference.protocol import Infer, Inferred
from kern.inference.search import infer
from kern.prover.deadline import Deadline


def idle() -> None:
    tidy()


def handle(request: Infer) -> Iterator[Inferred]:
    budget, contract = Deadline(request.seconds, request.effort), request.contract
    reader = FunctionChecker(contract) if isinstance(contract, Read) else Implication(contract)
    yield infer(reader, request.claim, request.earlier, budget)
