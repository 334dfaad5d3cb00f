"""Its certificate, made by translator 2, must keep opening. Never regenerate that file."""


# @kern:requires people > 0
# @kern:ensures result[0] * people + result[1] == cents and result[1] >= 0
def split(cents: int, people: int) -> tuple[int, int]:
    return divmod(cents, people)


# @kern:raises ValueError if amount > balance
# @kern:ensures result == balance - amount
def withdraw(balance: int, amount: int) -> int:
    if amount > balance:
        raise ValueError
    return balance - amount


# @kern:ensures result is None or 0 <= result < len(items) and items[result] & 1 == 1
def first_odd(items: list[int]) -> int | None:
    index = 0
    # @kern:invariant index >= 0
    while index < len(items):
        if items[index] % 2:
            return index
        index += 1
    return None


# @kern:ensures result >= 0
def change(paid: int, price: int) -> int:
    return paid - price
