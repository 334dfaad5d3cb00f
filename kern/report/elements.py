"""XML and HTML are built as trees of these, so that no text can become markup."""

import re
from typing import Literal
from xml.etree.ElementTree import Element, tostring

from kern.report.terminal import printable_lines

_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # The other characters that it forbids are not printable.

Content = Element | str | None


def element(tag: str, /, *children: Content, **attributes: object) -> Element:
    """`class_` gives `class`, and `aria_label` gives `aria-label`. Whatever is None is left out."""
    given = {key: _text(str(value)) for key, value in attributes.items() if value is not None}
    made = Element(tag, {key.rstrip("_").replace("_", "-"): value for key, value in given.items()})
    for child in children:
        if child is None:  # Not `if not child`: a verdict other than T is a falsy string.
            continue
        if isinstance(child, Element):
            made.append(child)
        elif len(made):
            made[-1].tail = (made[-1].tail or "") + _text(child)
        else:
            made.text = (made.text or "") + _text(child)
    return made


def serialised(root: Element, method: Literal["xml", "html"]) -> str:
    """In ASCII, which reads the same whatever encoding the output is given."""
    return tostring(root, method=method).decode()


def _text(text: str) -> str:
    if text.isprintable():
        return text
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], printable_lines(text))
