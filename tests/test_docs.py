import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from kern.checker.rules import RULES
from kern.frontends.cli import main
from tests.support.projects import commit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def block(page, language, place=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[
        place
    ]


def test_every_rule_has_its_line():
    section = (ROOT / "docs/internals/checker.md").read_text(encoding="utf-8").split("## Rules")[1]
    listed = set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))
    assert listed == set(RULES), "the table in docs/internals/checker.md needs one line for each rule"


def test_the_readme_shows_what_its_refactoring_really_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, shown = block("README.md", "console").replace("--since main", "--since HEAD").split("\n", 1)
    commit(shutil.copytree(ROOT / "examples/shop/1-base", tmp_path, dirs_exist_ok=True))
    shutil.copy(ROOT / "examples/shop/2-moved-boundary/shop.py", tmp_path)
    assert CliRunner().invoke(main, command.split()[2:]).stdout == shown


def test_the_readme_shows_what_its_contract_really_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, shown = block("README.md", "console", 1).split("\n", 1)
    Path("withdraw.smt2").write_text(block("README.md", "lisp"))
    assert CliRunner().invoke(main, command.split()[2:]).stdout == shown


def test_the_documented_certificate_checks(tmp_path):
    (tmp_path / "cert").write_text(block("docs/internals/checker.md", "json"))
    contract = "(declare-const p Bool)(assert p)(assert (not p))(check-sat)"
    assert CliRunner().invoke(main, ["check", "-", str(tmp_path / "cert")], input=contract).exit_code == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [(t, a) for t, a in targets if not t.exists() or (a and a not in anchors(t))] == []


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in PAGES[2:] if f"({page.relative_to(ROOT)})" not in listed] == []
