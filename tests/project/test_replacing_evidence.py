import pytest

import kern
from kern.project.outputs import require_writable

HEADS = {
    "certificate": b'{"format": "kern-certificate"',
    "bundle": b"PK\x03\x04" + bytes(26) + b"bundle.json",
}


@pytest.mark.parametrize("stored", HEADS)
def test_stored_evidence_gives_way_only_to_its_own_kind(tmp_path, stored):
    (file := tmp_path / "evidence.json").write_bytes(HEADS[stored])
    require_writable(file, [], stored)
    for kind in {"report", *HEADS} - {stored}:
        with pytest.raises(kern.UsageError, match=f"writing a {kind} there would overwrite a {stored}"):
            require_writable(file, [], kind)
