# @kern:requires balance >= 0
# @kern:ensures 0 <= result <= balance
# @kern:raises ValueError
def withdraw(balance: int, amount: int) -> int:
    if amount > balance:
        raise ValueError("bad amount")
    return balance - amount
