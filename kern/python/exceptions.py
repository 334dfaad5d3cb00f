"""Exception classes, as far as the source shows which derives from which."""

import ast
import builtins

from kern.python.errors import Unsupported, excerpt
from kern.python.modules import Defined, Module, bound_names

ExceptionClass = type[BaseException] | Defined
_CONSTRUCTION = {"__init__", "__new__", "__init_subclass__"}


def exception_class(found: object) -> ExceptionClass | None:
    """The class that a resolved name stands for, if it is built in or the project's own."""
    match found:
        case str() if found.startswith("builtins."):
            kind = getattr(builtins, found.removeprefix("builtins."), None)
            return kind if isinstance(kind, type) and issubclass(kind, BaseException) else None
        case Defined(_, ast.ClassDef(bases=[_, *_], keywords=[], decorator_list=[])):
            return found
    return None


def declared_class(module: Module, name: ast.expr) -> ExceptionClass:
    if (kind := exception_class(module.resolve(name))) is None:
        raise Unsupported(name, f"`{excerpt(name)}`, which is no built-in or plain exception class")
    return kind


def base_of(kind: Defined) -> ExceptionClass | None:
    """None unless it has one base, and is constructed as that is."""
    match kind.node:
        case ast.ClassDef(bases=[base], body=body) if _CONSTRUCTION.isdisjoint(bound_names(body)):
            return exception_class(kind.module.resolve(base))
    return None


def ancestry(kind: ExceptionClass | None) -> list[object]:
    """The class and all that it derives from. Empty if that is not known."""
    if isinstance(kind, Defined):
        inherited = ancestry(base_of(kind))
        return [kind, *inherited] if inherited else []
    return list(kind.__mro__) if kind else []


def is_constructible(kind: ExceptionClass | None, arguments: int) -> bool:
    """Whether calling it with so many arguments is sure to give an instance of just this class."""
    fussy = (BaseExceptionGroup, UnicodeError, *((SyntaxError, OSError) if arguments > 1 else ()))
    classes = ancestry(kind)
    return bool(classes) and not any(each in classes for each in fussy)
