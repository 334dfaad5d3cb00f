def discount(quantity: int) -> int:
    for least, percent in ((100, 15), (50, 10)):
        if quantity >= least:
            return percent
    return 0


def total(cents: int, quantity: int) -> int:
    return cents * quantity * (100 - discount(quantity)) // 100
