"""Sequences of any sort. A value is a tuple, and it is computed as a string with a letter for each item."""

from functools import partial

from kern.checker.models import strings  # noqa: F401 (it fills OPERATIONS)
from kern.checker.models.operations import OPERATIONS, Operation, Undetermined, Unspecified, Value, operation
from kern.logic.derived import SEQUENCE_NAMES
from kern.logic.terms import Term

MAX_ITEMS = 2**20  # Fewer than Python has characters.


def _as_strings(on_strings: Operation, term: Term, *values: Value) -> Value:
    if not isinstance(values[0], tuple):
        return on_strings(term, *values)
    if sum(len(value) for value in values if isinstance(value, tuple)) > MAX_ITEMS:
        raise Undetermined(f"sequences have more than {MAX_ITEMS:,} items")
    letters: dict[Value, str] = {}

    def spelt(value: Value) -> Value:
        if not isinstance(value, tuple):
            return value
        return "".join([letters.setdefault(item, chr(len(letters))) for item in value])

    result = on_strings(term, *map(spelt, values))
    items = list(letters)
    return tuple([items[ord(letter)] for letter in result]) if isinstance(result, str) else result


@operation("seq.nth")
def _item(_: Term, items: tuple[Value, ...], position: int) -> Value:
    if not 0 <= position < len(items):
        raise Unspecified("an item outside its sequence")
    return items[position]


OPERATIONS.update({"seq.empty": lambda _: (), "seq.unit": lambda _, item: (item,)})
OPERATIONS.update({op: partial(_as_strings, OPERATIONS[op]) for op in (*SEQUENCE_NAMES, "str.count")})
