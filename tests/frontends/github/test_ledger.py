"""The ledger across attempts and runs. A stand-in for the gate records as the real one does."""

import shutil
from pathlib import Path

import pytest

import kern
from kern.project import ledger
from tests.support.github import FINE
from tests.support.projects import write
from tests.support.reports import claim, observed, report


@pytest.fixture
def attempt(job, monkeypatch):
    """One attempt, in a fresh checkout, whose one test has this outcome."""
    job.open_pull_request(FINE, {"a.md": "a"})

    def run(number, outcome, run_id=1, before=None, meanwhile=None, **inputs):
        def gate(**_):
            if meanwhile:
                meanwhile(job.workspace)
            entry = ledger.Entry(code="same", subject="test", evidence=observed(outcome), inputs={})
            earlier = ledger.record(Path(), [entry])["same"]
            return report(claim("test", entry.evidence, *(each.evidence for each in earlier)))

        shutil.rmtree(job.workspace / ".kern", ignore_errors=True)
        if before:
            before(job.workspace)
        monkeypatch.setattr(kern, "gate", gate)
        job.set(GITHUB_RUN_ID=run_id, GITHUB_RUN_ATTEMPT=number)
        return job.run(**inputs)

    return run


def test_a_failure_outlasts_attempts_and_runs(job, attempt):
    found = [attempt(1, "failed"), attempt(2, "passed"), attempt(3, "passed"), attempt(1, "passed", run_id=2)]
    assert [(each.verdict, each.code) for each in found] == [("F", 1), *[("B", 1)] * 3]
    assert len(job.cache) == 4
    assert not list(job.workspace.glob(".kern-ledger-*"))


def test_an_attempt_takes_its_own_runs_ledger_before_a_later_ones(job, attempt):
    attempt(1, "failed")
    own, job.cache = job.cache, {}
    attempt(1, "passed", run_id=11)
    job.cache = own | job.cache
    assert attempt(2, "passed").verdict == "B"


@pytest.mark.parametrize("other", ["GITHUB_JOB", "GITHUB_ACTION", "GITHUB_REF", "KERN_ACTION_MATRIX"])
def test_each_job_step_ref_and_leg_has_its_own(job, attempt, other):
    job.set(**{other: "first"})
    attempt(1, "failed")
    job.set(**{other: "second"})
    assert attempt(1, "passed").verdict == "T"
    job.set(**{other: "first"})
    assert attempt(2, "passed").verdict == "B"


@pytest.mark.parametrize("loss", ["evicted", "cut short", "half unpacked"])
def test_a_rerun_without_its_ledger_is_never_t_and_nor_is_the_next(job, attempt, loss):
    attempt(1, "failed")
    [saved] = job.cache.values()
    if loss == "evicted":
        job.cache.clear()
    elif loss == "cut short":
        (saved / ledger.LOCATION).write_bytes(b"")
    else:
        (saved / ledger.LOCATION).unlink()
    second, third = attempt(2, "passed"), attempt(3, "passed", on_inconclusive="fail")
    assert [(each.verdict, each.conclusion) for each in (second, third)] == [
        ("N", "neutral"),
        ("N", "failure"),
    ]
    assert all("no ledger was restored from attempt 1 of" in each.summary for each in (second, third))
    assert attempt(1, "passed", run_id=2, on_inconclusive="fail").verdict == "T"


def test_an_attempt_that_was_refused_leaves_no_gap(job, attempt):
    assert attempt(1, "passed", base="gone").code == 1
    assert attempt(2, "passed", base="").verdict == "T"


@pytest.mark.parametrize("planted", ["ledger.sqlite", "ledger.sqlite-journal"])
def test_a_ledger_in_the_checkout_is_not_used_and_not_lost(job, attempt, planted):
    attempt(1, "failed")
    done = attempt(2, "passed", before=lambda folder: write(folder, {f".kern/{planted}": "planted"}))
    assert done.verdict == "B"
    assert (job.workspace / ".kern" / planted).read_text() == "planted"


@pytest.mark.parametrize("link", [".kern", ledger.LOCATION, "parcel"])
def test_nothing_is_read_or_written_through_a_link(job, attempt, tmp_path, link):
    def plant(folder):
        (path := folder / (job.keys["path"] if link == "parcel" else link)).parent.mkdir(exist_ok=True)
        path.symlink_to(outside / "ledger.sqlite" if link == ledger.LOCATION else outside)

    outside = write(tmp_path / "outside", {"ledger.sqlite": "another's"})
    attempt(1, "failed")
    assert attempt(2, "passed", before=plant).verdict == "B"
    assert [each.read_text() for each in outside.iterdir()] == ["another's"]
    assert link == "parcel" or (job.workspace / link).is_symlink()


def test_a_parcel_in_the_checkout_does_not_pass_for_a_restored_one(job, attempt):
    attempt(1, "passed")
    _, forged = job.cache.popitem()
    done = attempt(2, "passed", before=lambda folder: shutil.copytree(forged, folder / job.keys["path"]))
    assert done.verdict == "N"


def test_a_test_that_removes_the_ledger_fails_and_the_failure_is_still_kept(attempt):
    attempt(1, "failed")
    done = attempt(2, "passed", meanwhile=lambda folder: shutil.rmtree(folder / ".kern"))
    assert (done.verdict, done.conclusion) == ("N", "failure")
    assert attempt(3, "passed").verdict == "B"


def test_it_can_be_turned_off(job, attempt):
    attempt(1, "failed", keep_ledger="false")
    assert (attempt(2, "passed").verdict, job.cache) == ("T", {})


def test_a_parcel_of_format_1_is_read(job, attempt, tmp_path):
    saved = write(tmp_path / "saved", {"manifest.json": '{"run": "1", "attempts": [1], "digest": {}}'})
    job.prepare()
    assert job.keys["any-run"].startswith("kern-ledger-1-")
    job.cache[f"{job.keys['any-run']}1-1-0"] = saved
    assert attempt(2, "passed").verdict == "T"
