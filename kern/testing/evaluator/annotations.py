"""Whether an argument is of its annotated type. A contract says nothing of a call with any other."""

from __future__ import annotations

import types
from collections import abc
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_WIDER: dict[object, tuple[type, ...]] = {float: (int, float), complex: (int, float, complex)}
_COLLECTIONS = (list, tuple, set, frozenset)


def conforms(value: Any, kind: Any) -> bool:
    """True where that cannot be told, and for a test's stand-in for an object."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is None:
        return value is None
    if origin is Union or origin is getattr(types, "UnionType", Union):
        return any(conforms(value, each) for each in parts)
    if origin is Literal:
        return any(isinstance(value, type(each)) and value == each for each in parts)
    if origin is Annotated or hasattr(kind, "__supertype__"):
        return conforms(value, parts[0] if parts else kind.__supertype__)
    if not isinstance(outer := origin or kind, type) or kind is Any:
        return True
    try:
        is_instance = isinstance(value, _WIDER.get(outer, outer))
    except TypeError:  # A protocol, or a typed dict.
        return True
    if not is_instance:
        return outer.__module__ != "builtins" and type(value).__module__ != "builtins"
    if origin is tuple and parts and parts[-1] is not ...:
        return len(value) == len(parts) and all(map(conforms, value, parts))
    if type(value) is dict and len(parts) == 2 and issubclass(outer, abc.Mapping):
        return all(conforms(key, parts[0]) and conforms(item, parts[1]) for key, item in value.items())
    return type(value) not in _COLLECTIONS or not parts or all(conforms(each, parts[0]) for each in value)
