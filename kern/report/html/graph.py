"""A small proof as an SVG picture: each step above those that use it, and the empty clause last."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element

from kern.report.elements import element
from kern.report.terminal import printable, shortened

Step = Mapping[str, Any]

_COLUMNS, _BOX_WIDTH, _BOX_HEIGHT, _COLUMN_WIDTH, _ROW_HEIGHT, _LETTERS = 5, 176, 42, 196, 76, 24


def picture(steps: Sequence[Step]) -> Element:
    corners = _layout(steps)
    width = max(x for x, _ in corners.values()) + _BOX_WIDTH + 1
    height = max(y for _, y in corners.values()) + _BOX_HEIGHT + 1
    edges = [
        _edge(corners[premise], corners[index])
        for index, step in enumerate(steps)
        for premise in dict.fromkeys(step["premises"])
    ]
    boxes = [_box(index, step, corners[index], index == len(steps) - 1) for index, step in enumerate(steps)]
    label = f"A proof in {len(steps)} steps"
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return element("svg", *edges, *boxes, role="img", aria_label=label, **size)


def _layout(steps: Sequence[Step]) -> dict[int, tuple[int, int]]:
    """From the conclusion up: a step takes the lowest row with room, as near to its users as it can."""
    users: list[list[int]] = [[] for _ in steps]
    for index, step in enumerate(steps):
        for premise in step["premises"]:
            users[premise].append(index)
    rows: list[list[int]] = []
    across: dict[int, float] = {}
    while len(across) < len(steps):
        ready = [i for i in range(len(steps)) if i not in across and all(u in across for u in users[i])]
        # Leaves first, since an edge that skips a row passes behind its boxes.
        ready.sort(key=lambda index: (bool(steps[index]["premises"]), -index))
        wanted = {i: fmean([across[user] for user in users[i]] or [0]) for i in ready[:_COLUMNS]}
        rows.append(row := sorted(wanted, key=lambda index: (wanted[index], index)))
        slack = (_COLUMNS - len(row)) / 2
        centre = max(-slack, min(slack, fmean(wanted.values())))
        across |= {index: centre + column - (len(row) - 1) / 2 for column, index in enumerate(row)}
    left = min(across.values())
    return {
        index: (round((across[index] - left) * _COLUMN_WIDTH) + 1, level * _ROW_HEIGHT + 1)
        for level, row in enumerate(reversed(rows))
        for index in row
    }


def _edge(upper: tuple[int, int], lower: tuple[int, int]) -> Element:
    start, end, top, bottom = upper[0] + _BOX_WIDTH // 2, lower[0] + _BOX_WIDTH // 2, upper[1], lower[1]
    top, gap = top + _BOX_HEIGHT, _ROW_HEIGHT - _BOX_HEIGHT
    if bottom - top == gap:
        return element("path", d=f"M{start} {top}C{start} {bottom} {end} {top} {end} {bottom}")
    # Down the gutter beside the column, so that it does not seem to come from a box on the way.
    gutter = start + _COLUMN_WIDTH // 2 * (1 if end > start or start < _COLUMN_WIDTH else -1)
    out = f"M{start} {top}C{start} {top + gap} {gutter} {top} {gutter} {top + gap}"
    return element("path", d=f"{out}V{bottom - gap}C{gutter} {bottom} {end} {bottom - gap} {end} {bottom}")


def _box(index: int, step: Step, corner: tuple[int, int], is_last: bool) -> Element:
    clause = printable(step["clause"])
    return element(
        "g",
        element("title", shortened(clause, 1000)),
        element("rect", width=_BOX_WIDTH, height=_BOX_HEIGHT, rx=6),
        element("text", _fitted(f"{index + 1} {printable(step['rule'])}"), x=8, y=16, class_="rule"),
        element("text", "contradiction" if is_last else _fitted(clause), x=8, y=33),
        transform=f"translate({corner[0]} {corner[1]})",
        class_="last" if is_last else "premise" if step["rule"] == "assume" else None,
    )


def _fitted(text: str) -> str:
    return text if len(text) <= _LETTERS else text[: _LETTERS - 1] + "\N{HORIZONTAL ELLIPSIS}"
