import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from kern.checker.rules import RULES
from kern.frontends.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_every_rule_has_its_line():
    section = (ROOT / "docs/checker.md").read_text(encoding="utf-8").split("## Rules")[1]
    assert sorted(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)) == sorted(RULES)


def test_the_readme_shows_what_its_contract_really_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, shown = block("README.md", "console").split("\n", 1)
    Path("withdraw.smt2").write_text(block("README.md", "lisp"))
    assert CliRunner().invoke(main, command.split()[2:]).stdout == shown


def test_the_documented_certificate_checks(tmp_path):
    (tmp_path / "cert").write_text(block("docs/checker.md", "json"))
    contract = "(declare-const p Bool)(assert p)(assert (not p))(check-sat)"
    assert CliRunner().invoke(main, ["check", "-", str(tmp_path / "cert")], input=contract).exit_code == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)# ]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
