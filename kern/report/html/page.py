"""The page as a whole: the verdict, the grid, then a card for each claim that has more to show."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from kern.report.changes import changes, heading, without_changes
from kern.report.elements import element, serialised
from kern.report.findings import causes, is_counted, is_faulted, worst_first
from kern.report.grid import cell, counted, sources
from kern.report.html.cards import badge, card, chip, has_graph
from kern.report.html.changes import change_cards
from kern.report.summary import MEANINGS, asides, headline, summary
from kern.report.terminal import shortened
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report

_EXPLANATIONS = {
    Verdict.T: "evidence for, none against",
    Verdict.F: "evidence against, none for",
    Verdict.N: "not measured",
    Verdict.B: "evidence both ways",
}
# A browser lays out only what is open, so a large report is folded.
_OPEN_ROWS, _FOLDED_ROWS, _MOST_CARDS, _MOST_GRAPHS = 50, 500, 300, 50


def render(report: Report) -> str:
    claims = worst_first(without_changes(report).claims)
    faulted = list(filter(is_faulted, claims))
    held = [each for each in claims if each.verdict is Verdict.T and _says_more(each)]
    held.sort(key=lambda claim: not has_graph(claim))
    carded = faulted[:_MOST_CARDS] + held[:_MOST_CARDS]
    anchors = {id(claim): f"claim-{number}" for number, claim in enumerate(carded, 1)}
    drawn = set(map(id, list(filter(has_graph, carded))[:_MOST_GRAPHS]))

    def cards(some: Sequence[Claim], opened: int) -> Iterator[Element]:
        for number, claim in enumerate(some[:_MOST_CARDS]):
            yield card(claim, anchors[id(claim)], id(claim) in drawn, number < opened)
        if (rest := len(some) - _MOST_CARDS) > 0:
            yield element("p", f"{rest:,} more are in the grid above, and in full in the JSON report.")

    main = element(
        "main",
        *_opening(report),
        _section(heading(report), *change_cards(changes(report))),
        _section("Claims", *(_grids(claims, anchors) if claims or not changes(report) else ())),
        _section("Findings", *cards(faulted, _OPEN_ROWS)),
        _section("What holds", *cards(held, 1)),
        _section("Also", *(_aside(title, each) for title, each in asides(report).items())),
    )
    page = element("html", _head(report), element("body", main), lang="en")
    return f"<!doctype html>\n{serialised(page, 'html')}\n"


def _says_more(claim: Claim) -> bool:
    return len(claim.evidence) > 1 or claim.evidence[0].source == "proof"


def _head(report: Report) -> Element:
    style = Path(__file__).with_name("page.css").read_text(encoding="ascii")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"kern: {headline(report)}"),
        element("style", style),
    )


def _opening(report: Report) -> Iterator[Element]:
    verdict, since = report.verdict, report.details.get("since")
    scope = f", in what changed since {since['ref']}" if since and not changes(report) else ""
    counts = Counter(claim.verdict for claim in report.claims if is_counted(claim))
    legend = (
        element(
            "li", badge(each), element("b", f"{counts[each]:,}"), why, class_=None if counts[each] else "none"
        )
        for each, why in _EXPLANATIONS.items()
    )
    words = element(
        "div",
        element("h1", element("span", "kern "), MEANINGS[verdict].capitalize()),
        element("p", summary(report) + scope),
    )
    yield element(
        "header",
        badge(verdict),
        words,
        element("ul", *legend, aria_label="Claims by verdict"),
        class_=verdict,
    )
    for warning in report.warnings:
        yield element("p", element("b", "Warning: "), warning, class_="warning N")


def _section(title: str, *content: Element) -> Element | None:
    return element("section", element("h2", title), *content) if content else None


def _grids(claims: Sequence[Claim], anchors: Mapping[int, str]) -> Iterator[Element]:
    columns = sources(claims)

    def table(some: Sequence[Claim]) -> Element:
        headings = [element("th", "Claim", scope="col")]
        headings += [element("th", each.capitalize(), scope="col", class_="source") for each in columns]
        rows = (_row(claim, columns, anchors.get(id(claim))) for claim in some)
        head = element("thead", element("tr", *headings))
        return element("table", head, element("tbody", *rows), class_="grid")

    yield table(claims[:_OPEN_ROWS])
    for start in range(_OPEN_ROWS, len(claims), _FOLDED_ROWS):
        some = claims[start : start + _FOLDED_ROWS]
        counts = ", ".join(f"{n:,} {verdict}" for verdict, n in Counter(c.verdict for c in some).items())
        label = f"Claims {start + 1:,} to {start + len(some):,}: {counts}"
        yield element("details", element("summary", label), table(some), class_="more")


def _row(claim: Claim, columns: Sequence[str], anchor: str | None) -> Element:
    name = element("a" if anchor else "code", shortened(claim.name, 1000), href=anchor and f"#{anchor}")
    why = f"waived: {claim.waiver}" if claim.waiver else None
    if not why and not anchor and claim.verdict is not Verdict.T:
        why = causes(claim)[0].message
    label = element("div", name, why and element("small", shortened(why, 300)))
    cells = (
        element("td", *(chip(v, counted(word, n)) for (v, word), n in cell(claim, source).items()))
        for source in columns
    )
    first = element("th", element("div", badge(claim.verdict), label), scope="row")
    return element("tr", first, *cells, class_=None if is_counted(claim) else "uncounted")


def _aside(title: str, entries: Sequence[str]) -> Element:
    label = element("summary", f"{title.capitalize()} ({len(entries):,})")
    listed = element("ul", *(element("li", shortened(each, 1000)) for each in entries))
    return element("details", label, listed, class_="more")
