"""Where one function's hints come from: an earlier run, or else a search."""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.checking.protocol import Read
from kern.checking.questions import Implies
from kern.codec import Malformed, decode, encode
from kern.inference.protocol import Infer, Inferred
from kern.proving.contracts import Options
from kern.proving.pool import WorkerPair
from kern.python.hints import Hint
from kern.workers.process import WorkerFailed, WorkerTimedOut

_SHARE_OF_TIME = 0.7  # The rest is for the proof.
# For each second of the timeout. An idle machine does several times as much, so a busy one gets as far.
_EFFORT_FOR_A_SECOND = 500_000


class HintSource:
    def __init__(self, pair: WorkerPair, claim: int, name: str, options: Options) -> None:
        self._pair, self._claim, self._options, self._key = pair, claim, options, f"hints for {name}"
        self.earlier: tuple[Hint, ...] = ()
        with suppress(Malformed):
            self.earlier = decode(tuple[Hint, ...], (options.cache and options.cache.get(self._key)) or "[]")

    def remember(self, hints: tuple[Hint, ...]) -> None:
        if self._options.cache and hints != self.earlier:
            self._options.cache.put(self._key, encode(hints))

    def infer(self, deadline: float) -> Inferred:
        contract, seconds = self._pair.opening, _SHARE_OF_TIME * (deadline - monotonic())
        if not isinstance(contract, Read | Implies):
            return Inferred()
        contract = replace(contract, certificate=None) if isinstance(contract, Read) else contract
        request = Infer(
            contract, self._claim, self.earlier, seconds, _EFFORT_FOR_A_SECOND * self._options.timeout
        )
        try:
            return self._pair.inference.ask(request, (monotonic() + seconds + deadline) / 2)
        except WorkerTimedOut:
            return Inferred(is_late=True)
        except WorkerFailed as problem:
            return Inferred(fault=str(problem))
