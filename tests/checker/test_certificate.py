import pytest

from kern.checker.certificate import TRANSLATOR, read_certificate, read_with_translator, write_certificate
from kern.checker.rejection import Rejected

TEXT = write_certificate([{"answer": '{"proof": {"terms": [], "steps": []}}', "assumptions": "{}"}, {}])


def test_what_is_written_is_read_back():
    assert read_certificate(TEXT) == [
        {"answer": {"proof": {"terms": [], "steps": []}}, "assumptions": {}},
        {},
    ]


def test_python_entries_name_their_translator_and_the_first_named_none():
    assert read_with_translator(write_certificate([], is_python=True)) == ([], TRANSLATOR)
    assert read_with_translator(TEXT)[1] == 1


def test_every_truncation_is_rejected():
    for length in range(len(TEXT.rstrip())):
        with pytest.raises(Rejected, match="cut short"):
            read_certificate(TEXT[:length])


MALFORMED = {
    "a list": ("[]", "not a kern certificate"),
    "another format": (TEXT.replace("kern-certificate", "lrat"), "not a kern certificate"),
    "a later version": (TEXT.replace('"version": 1', '"version": 2'), "a newer kern may read it"),
    "true for 1": (TEXT.replace('"version": 1', '"version": true'), "not of version 1; .*"),
    "a later translator": (TEXT.replace('"claims', '"translator": 999, "claims'), "a newer kern may read it"),
    "no claims": (TEXT.replace("claims", "proofs"), "no list of claims"),
    "two certificates": (TEXT * 2, "not JSON, at line 5, column 1"),
    "deep lists": ("[" * 100_000, "too deep .*"),
    "a long number": ("9" * 5000, "too long for any certificate"),
}


@pytest.mark.parametrize(("text", "reason"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_certificate_is_rejected(text, reason):
    with pytest.raises(Rejected, match=f"{reason}$"):
        read_certificate(text)
