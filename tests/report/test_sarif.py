import json

from kern.report import sarif
from tests.support.reports import claim, observed, report


def test_a_result_spans_its_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text("first\r\nx = '\U0001f600'\r\n", encoding="utf-8")
    failed = [claim(path, observed("failed"), path=path, line=2) for path in ("a.py", "gone.py")]
    results = json.loads(sarif.render(report(*failed)))["runs"][0]["results"]
    assert [each["locations"][0]["physicalLocation"]["region"]["endColumn"] for each in results] == [9, 1]
