import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.verdict.belnap import Verdict, join, worst

N, T, F, B = Verdict.N, Verdict.T, Verdict.F, Verdict.B
verdicts = st.sampled_from(Verdict)
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(("left", "row"), [(N, "NTFB"), (T, "TTBB"), (F, "FBFB"), (B, "BBBB")])
def test_join_table(left, row):
    assert "".join(join([left, right]) for right in (N, T, F, B)) == row


@seeded
@given(verdicts, verdicts, verdicts)
def test_join_is_a_semilattice_from_n_to_b(a, b, c):
    assert join([a, b]) is join([b, a])
    assert join([join([a, b]), c]) is join([a, join([b, c])]) is join([a, b, c])
    assert join([a, a]) is a
    assert join([a, N]) is a
    assert join([a, B]) is B


@seeded
@given(st.lists(verdicts), st.randoms())
def test_order_and_repetition_change_nothing(given_verdicts, random):
    shuffled = random.sample(given_verdicts * 2, 2 * len(given_verdicts))
    assert join(shuffled) is join(given_verdicts)
    assert worst(shuffled) is worst(given_verdicts)


@seeded
@given(st.lists(verdicts))
def test_the_worst_is_t_only_if_there_is_something_and_all_of_it_is_t(given_verdicts):
    assert (worst(given_verdicts) is T) == (set(given_verdicts) == {T})


def test_the_worst_is_b_then_f_then_n():
    assert [worst([T, N, F, B][:count]) for count in range(5)] == [N, T, N, F, B]


def test_only_t_is_truthy():
    assert [verdict for verdict in Verdict if verdict] == [T]
