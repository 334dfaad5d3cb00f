"""Parsing a report strictly: a parser that recovers would read a cut-off run as a pass."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MAX_DEPTH = 100
_NODE_COUNT = re.compile(r" (fail|cancelled) (\d+) ")  # Node writes its totals as comments.
_COLOUR = re.compile(r"(?:\x1b|&#0*27;|&#x0*1[bB];)\[[0-9;:]*m")
# XML forbids these, but runners copy them from a test's output. A run of nulls is a damaged file.
_CONTROL = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f]|\x00(?<!\x00\x00)(?!\x00)"
    r"|&#(?:0*([0-8]|1[124-9]|2[0-9]|3[01])|x0*([0-8bcefBCEF]|1[0-9a-fA-F]));"
)
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}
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
        parser.Parse(_without_controls(text), True)
    except expat.ExpatError as problem:
        cause = "is cut off" if problem.code in _CUT_OFF else "is not well-formed XML"
        raise refusal(f"the report {cause} ({expat.ErrorString(problem.code)})") from None
    except (LookupError, ValueError) as problem:
        raise refusal(f"the report's encoding cannot be read ({problem}); write it as UTF-8") from None
    root = builder.close()
    root.attrib = counts | root.attrib
    return root


def _without_controls(data: bytes) -> bytes:
    """Colours go, and other controls are spelt out with a backslash, which cannot mend broken markup."""
    encoding = _UTF_16.get(data[:2], "latin-1")  # That leaves the bytes of other encodings as they are.
    text = _COLOUR.sub("", data.decode(encoding, errors="replace"))
    return _CONTROL.sub(_spelt_out, text).encode(encoding)


def _spelt_out(control: re.Match[str]) -> str:
    code = int(control[1]) if control[1] else int(control[2], 16) if control[2] else ord(control[0])
    return f"\\x{code:02x}"
