# @kern:requires balance >= 0
# @kern:ensures 0 <= result <= balance
# @kern:raises ValueError if amount <= 0 or amount > balance
def withdraw(balance: int, amount: int) -> int:
    if amount <= 0 or amount > balance:
        raise ValueError("bad amount")
    return balance - amount
