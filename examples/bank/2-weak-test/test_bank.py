from bank import withdraw


def test_withdraw():
    assert withdraw(100, 30) == 70
