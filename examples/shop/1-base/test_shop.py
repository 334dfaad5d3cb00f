from shop import total


def test_total():
    assert [total(100, quantity) for quantity in (1, 70, 500)] == [100, 6300, 42500]
