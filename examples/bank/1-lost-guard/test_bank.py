from bank import withdraw


def test_withdraw():
    withdraw(100, 30)
