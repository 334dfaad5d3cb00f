"""One claim with its evidence."""

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from kern.report.elements import element
from kern.report.findings import lines_at_fault, place
from kern.report.html.graph import picture
from kern.report.summary import MEANINGS, outcome_word, remarks
from kern.report.terminal import shortened
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence

_MOST_EVIDENCE, _MOST_SUPPORT, _MOST_VALUES, _LONGEST_TEXT = 100, 8, 200, 4000
_VALUES = {
    "counterexample": "Counterexample",
    "candidate": "Unconfirmed candidate",
    "invariant": "Invariant",
    "witness": "No longer covered",
}
_FOLDED = {"traceback": "Traceback", "output": "Output", "pytest": "As a test", "command": "Reproduce"}


def badge(verdict: Verdict) -> Element:
    return element("abbr", verdict, title=MEANINGS[verdict], class_=f"badge {verdict}")


def chip(verdict: Verdict, text: str) -> Element:
    return element("span", text, class_=f"chip {verdict}")


def has_graph(claim: Claim) -> bool:
    return any(each.details.get("proof", {}).get("graph") for each in claim.evidence)


def card(claim: Claim, anchor: str, draws: bool, is_open: bool) -> Element:
    ordered = sorted(claim.evidence, key=lambda each: (-severity(each.verdict), each.source != "proof"))
    doubts = sum(each.verdict is not Verdict.T for each in ordered)
    shown = ordered[: min(_MOST_EVIDENCE, doubts + _MOST_SUPPORT)]
    notes = list(remarks(claim))
    if len(ordered) > len(shown):
        notes.append(f"{len(ordered) - len(shown):,} more observations are in the JSON report")
    content = element(
        "div",
        *(element("p", shortened(each, _LONGEST_TEXT), class_="remark") for each in notes),
        *(_evidence(claim, each, draws) for each in shown),
        id=anchor,  # Inside, so that a link to it opens the card.
    )
    heading = element("summary", badge(claim.verdict), element("h3", shortened(claim.name, 1000)))
    return element("details", heading, content, class_=f"card {claim.verdict}", open="" if is_open else None)


def _evidence(claim: Claim, evidence: Evidence, draws: bool) -> Element:
    details = evidence.details
    label = element(
        "p",
        element(
            "b", f"generated {evidence.source}" if details.get("basis") == "generated" else evidence.source
        ),
        chip(evidence.verdict, outcome_word(evidence)),
        element("code", shortened(evidence.part, 1000)) if evidence.part not in ("", claim.name) else None,
        evidence.owner and element("small", f"owner: {evidence.owner}"),
        class_="label",
    )
    beside = [*_source(claim, evidence), *_values(details), *_diff(details)]
    return element(
        "div",
        label,
        element("p", shortened(evidence.message, _LONGEST_TEXT)),
        element("div", *beside, class_="beside") if beside else None,
        *_proof(details.get("proof", {}), draws),
        *(_folded(details) if evidence.verdict is not Verdict.T else ()),
        class_=f"evidence {evidence.verdict}",
    )


def _figure(caption: str, content: Element, kind: str) -> Element:
    return element("figure", element("figcaption", caption), content, class_=kind)


def _source(claim: Claim, evidence: Evidence) -> Iterator[Element]:
    if excerpt := evidence.details.get("excerpt") or evidence.details.get("goal"):
        at_fault = lines_at_fault(evidence)
        lines = (
            element(
                "mark" if number in at_fault else "span",
                element("i", str(number)),
                element("span", shortened(line, _LONGEST_TEXT)),
            )
            for number, line in enumerate(excerpt["text"].removesuffix("\n").split("\n"), excerpt["line"])
        )
        yield _figure(place(claim, evidence)[0] or "Source", element("pre", *lines), "lines")


def _values(details: Mapping[str, Any]) -> Iterator[Element]:
    for key, caption in _VALUES.items():
        if values := list(details.get(key, {}).items()):
            rows = [_value(name, each) for name, each in values[:_MOST_VALUES]]
            if len(values) > _MOST_VALUES:
                rows.append(_value("...", f"{len(values) - _MOST_VALUES:,} more in the JSON report", "added"))
            if "returned" in details:
                rows.append(_value("\N{RIGHTWARDS ARROW} result", details["returned"], "added"))
            yield _figure(caption, element("table", *rows), "values")


def _value(name: str, value: str, kind: str | None = None) -> Element:
    cells = element("th", name, scope="row"), element("td", shortened(value, _LONGEST_TEXT))
    return element("tr", *cells, class_=kind)


def _diff(details: Mapping[str, Any]) -> Iterator[Element]:
    if "diff" in details:
        lines = details["diff"].split("\n")[3:-1]
        changed = (element("del" if line.startswith("-") else "ins", line) for line in lines)
        yield _figure("Injected bug", element("pre", *changed), "lines")


def _proof(proof: Mapping[str, Any], draws: bool) -> Iterator[Element]:
    if draws and (graph := proof.get("graph")):
        caption = "The checked proof, from its premises down to a contradiction"
        yield _figure(caption, element("div", picture(graph)), "graph")
        steps = (
            element(
                "li",
                element("b", step["rule"]),
                "".join(f" {each + 1}" for each in step["premises"]) + ": ",
                element("code", shortened(step["clause"], _LONGEST_TEXT)),
            )
            for step in graph
        )
        yield element("details", element("summary", "Each step in full"), element("ol", *steps))
    if rules := proof.get("rules"):
        counts = ", ".join(f"{rule} {count:,}" for rule, count in rules.items())
        yield element("details", element("summary", "Steps by rule"), element("pre", counts))


def _folded(details: Mapping[str, Any]) -> Iterator[Element]:
    texts = {label: details.get(key) for key, label in _FOLDED.items()}
    texts["Tests that missed it"] = "\n".join(details.get("tests", ()))
    texts["Attachments"] = "\n".join(details.get("attachments", ()))
    for label, text in texts.items():
        if text:
            is_open = "" if label == "Traceback" else None
            yield element("details", element("summary", label), element("pre", text), open=is_open)
