"""Parsing a report strictly: a parser that recovers would read a cut-off run as a pass."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MAX_DEPTH = 100
_NODE_COUNT = re.compile(r" (fail|cancelled) (\d+) ")  # Node writes its totals as comments.
_CUT_OFF = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}


class UnreadableReport(Exception):
    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(f"{line}:{column}: {cause}")


def parse(data: bytes) -> Element:
    """Tags lose their namespace prefix. Raises `UnreadableReport`."""
    if not data.strip():
        raise UnreadableReport("the report is empty; the runner may have died before writing it")
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0
    counts: dict[str, str] = {}
    text = data.lstrip()
    blank_lines = data.count(b"\n", 0, len(data) - len(text))

    def refusal(cause: str) -> UnreadableReport:
        return UnreadableReport(cause, parser.CurrentLineNumber + blank_lines, parser.CurrentColumnNumber + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise refusal(f"elements nest more than {MAX_DEPTH} deep, which is kern's limit")
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def doctype(_name: str, system: str | None, _public: str | None, has_subset: int) -> None:
        if system or has_subset:
            raise refusal("the report has a DTD, whose entities could change what it says; it is not read")

    def comment(text: str) -> None:
        if depth == 1 and (count := _NODE_COUNT.fullmatch(text)):
            counts["failures" if count[1] == "fail" else "errors"] = count[2]

    parser.buffer_text, parser.CommentHandler = True, comment
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, doctype
    try:
        parser.Parse(text, True)
    except expat.ExpatError as problem:
        cause = "is cut off" if problem.code in _CUT_OFF else "is not well-formed XML"
        raise refusal(f"the report {cause} ({expat.ErrorString(problem.code)})") from None
    except (LookupError, ValueError) as problem:
        raise refusal(f"the report's encoding cannot be read ({problem}); write it as UTF-8") from None
    root = builder.close()
    root.attrib = counts | root.attrib
    return root
