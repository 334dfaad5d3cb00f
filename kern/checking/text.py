"""A contract's bytes as text and back, with nothing lost."""


def decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 are kept: harmless in a comment, and a located error elsewhere."""
    return data.decode("utf-8-sig", errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
