def discount(quantity: int) -> int:
    if quantity >= 100:
        return 15
    return 10 if quantity > 50 else 0


def total(cents: int, quantity: int) -> int:
    return cents * quantity * (100 - discount(quantity)) // 100
