"""The changes: what each call did before and does now, and who noticed."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from kern.report.changes import (
    Entry,
    advice,
    callers,
    mutants_tried,
    offered_test,
    other_callers,
    verdict_of,
    what_was_found,
    word,
)
from kern.report.elements import element
from kern.report.terminal import shortened

_MOST_CHANGES, _MOST_OPEN_TESTS, _LONGEST_TEXT = 300, 1, 1000


def change_cards(entries: Sequence[Entry]) -> Iterator[Element]:
    for number, entry in enumerate(entries[:_MOST_CHANGES]):
        yield _card(entry, number < _MOST_OPEN_TESTS)
    if entries[_MOST_CHANGES:]:
        yield element("p", f"{len(entries) - _MOST_CHANGES:,} more are in the JSON report.")


def _card(entry: Entry, shows_test: bool) -> Element:
    verdict = verdict_of(entry)
    was = f", formerly {entry['was']}" if "was" in entry else ""
    label = element(
        "p",
        element("span", word(entry), class_="chip"),
        element("b", shortened(entry["name"], _LONGEST_TEXT)),
        element("small", shortened(f"line {entry['line']}{was}", _LONGEST_TEXT)),
        class_="label",
    )
    said = "; ".join(filter(None, [what_was_found(entry), advice(entry)]))
    test = offered_test(entry)
    return element(
        "article",
        label,
        _table(
            ["Call", "Before", "After"],
            [[d["call"], d["before"], d["after"]] for d in entry.get("differences", ())],
        ),
        element("p", shortened(said, _LONGEST_TEXT)) if said else None,
        *_mutants(entry),
        _callers(entry),
        test
        and element(
            "details",
            element("summary", "A test to paste"),
            element("pre", test),
            open="" if shows_test else None,
        ),
        class_=f"card change evidence {'plain' if verdict is None else verdict}",
    )


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Element | None:
    head = element("tr", *(element("th", each, scope="col") for each in headings))
    body = (element("tr", *(element("td", shortened(each, _LONGEST_TEXT)) for each in row)) for row in rows)
    return element("table", element("thead", head), element("tbody", *body)) if rows else None


def _mutants(entry: Entry) -> Iterator[Element | None]:
    if "mutants" in entry:
        yield element("p", mutants_tried(entry))
        rows = [[str(each["line"]), each["old"], each["new"]] for each in entry["mutants"]["survivors"]]
        yield _table(["Line", "Code", "Missed bug"], rows)


def _callers(entry: Entry) -> Element | None:
    shown, more = callers(entry)
    texts = [f"{each['name']}: {each['message'].replace('`', '')}" for each in shown if "message" in each]
    texts += filter(None, [other_callers(shown, more)])
    items = (
        element("li", element("small", "reaches "), element("code", shortened(each, _LONGEST_TEXT)))
        for each in texts
    )
    return element("ul", *items) if texts else None
