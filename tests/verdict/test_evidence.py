import pytest

from kern import Evidence, Outcome, Owner


def test_each_outcome_has_its_verdict():
    measured = {outcome.value: outcome.verdict for outcome in Outcome if outcome.verdict != "N"}
    assert measured == {"proved": "T", "passed": "T", "refuted": "F", "failed": "F", "conflict": "B"}


@pytest.mark.parametrize(("outcome", "owner"), [(Outcome.TIMEOUT, None), (Outcome.PROVED, Owner.CODE)])
def test_exactly_what_is_not_t_names_an_owner(outcome, owner):
    with pytest.raises(ValueError, match="owner"):
        Evidence(source="proof", outcome=outcome, message="", owner=owner)


def test_plain_data_has_the_optional_keys_only_when_they_say_something():
    bare = Evidence(source="proof", outcome=Outcome.PROVED, message="")
    assert bare.to_dict() == {"source": "proof", "verdict": "T", "outcome": "proved", "message": ""}
    given = {"source": "test", "message": "no", "origin": "a.xml", "part": "test_a"}
    full = Evidence(**given, outcome=Outcome.FAILED, owner=Owner.CODE, details={"seconds": 0})
    assert full.to_dict() == given | {"verdict": "F", "outcome": "failed", "owner": "code", "seconds": 0}
