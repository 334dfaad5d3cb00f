"""Time `kern gate` on 200 contracted functions, and again after an edit to one of them.

The project has ten modules, each with the twenty functions below, constants of its own, and a test for each.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
from pathlib import Path

from record import record
from timing import Timed, timed

KERN = str(Path(sys.executable).with_name("kern"))
MODULES = "billing shipping payroll lending booking storage metering rewards routing tickets"
# `$S`, `$M` and `$L` are a small, a middling and a large constant. `# try` gives the arguments for a test.
FUNCTIONS = """
# try (500, 120), (80, 80)
# @kern:requires balance >= 0
# @kern:ensures 0 <= result <= balance
# @kern:raises ValueError
def withdraw(balance: int, amount: int) -> int:
    if amount < 0 or amount > min(balance, $L):
        raise ValueError("bad amount")
    return balance - amount

# try (-90,), (7,), (100000,)
# @kern:ensures -$M <= result <= $L
# @kern:ensures result == value or not -$M <= value <= $L
def clamp(value: int) -> int:
    return max(-$M, min(value, $L))

# try (0,), (1,), (999,)
# @kern:requires items >= 0
# @kern:ensures items <= result * $M < items + $M
def pages(items: int) -> int:
    return (items + $M - 1) // $M

# try (0,), (12345,)
# @kern:requires cents >= 0
# @kern:ensures cents * $S - 100 < result * 100 <= cents * $S
def commission(cents: int) -> int:
    return cents * $S // 100

# try (100,), (90000,)
# @kern:requires cents >= 0
# @kern:ensures 0 <= result <= cents
def net_amount(cents: int) -> int:
    return cents - commission(cents)

# try (10,), (5000,), (90000,)
# @kern:requires income >= 0
# @kern:ensures 0 <= 2 * result <= income
# @kern:ensures income > $L or result == 0
def tiered_charge(income: int) -> int:
    if income <= $L:
        return 0
    if income <= 10 * $L:
        return (income - $L) // 5
    return 9 * $L // 5 + (income - 10 * $L) * 2 // 5

# try (1000,), (17,)
# @kern:requires total >= 0
# @kern:ensures result[0] * ($S - 1) + result[1] == total
# @kern:ensures result[0] <= result[1]
def instalments(total: int) -> tuple[int, int]:
    each, rest = divmod(total, $S)
    return each, each + rest

# try (0, 3), (9, 1000)
# @kern:requires 0 <= head < $M and step >= 0
# @kern:ensures 0 <= result < $M and (head + step - result) % $M == 0
def ring_slot(head: int, step: int) -> int:
    return (head + step) % $M

# try (0,), (65,)
# @kern:requires size >= 0
# @kern:ensures result % 16 == 0 and size + $S <= result < size + $S + 16
def padded_size(size: int) -> int:
    return (size + $S + 15) & ~15

# try (0, 10, 5, 20), (0, 10, 900, 910)
# @kern:requires start <= end and other_start <= other_end
# @kern:ensures result == (max(start, other_start) < min(end, other_end) + $S)
def too_close(start: int, end: int, other_start: int, other_end: int) -> bool:
    return start < other_end + $S and other_start < end + $S

# try (3, 2), (5, 5000)
# @kern:requires 0 <= tokens <= $L and seconds >= 0
# @kern:ensures tokens <= result <= $L
def refill(tokens: int, seconds: int) -> int:
    return min($L, tokens + seconds * $S)

# try (None,), (5,), (-4,)
# @kern:ensures result >= 1
# @kern:ensures given is None or given < 1 or result == given
def timeout_or_default(given: int | None) -> int:
    if given is None or given < 1:
        return $M
    return given

# try ([],), ([3, 0, 4000],)
# @kern:ensures 0 <= result <= len(amounts)
def count_large(amounts: list[int]) -> int:
    count = 0
    # @kern:invariant 0 <= count <= i
    for i in range(len(amounts)):
        if amounts[i] > $M:
            count += 1
    return count

# try ([4],), ([1, 900, 3],)
# @kern:ensures result >= $S and all(each <= result for each in readings)
def peak(readings: list[int]) -> int:
    best = $S
    # @kern:invariant best >= $S and all(readings[k] <= best for k in range(i))
    for i in range(len(readings)):
        if readings[i] > best:
            best = readings[i]
    return best

# try (0,), (12,)
# @kern:requires days >= 0
# @kern:ensures result == $M * days
def accrued(days: int) -> int:
    total = 0
    # @kern:invariant total == $M * day
    for day in range(days):
        total += $M
    return total

# try (1,), (3,), (30,)
# @kern:requires attempt >= 1
# @kern:ensures $S <= result <= $L
def retry_delay(attempt: int) -> int:
    if attempt > 10:
        return $L
    return min($S * attempt * 4, $L)

# try (30, 31), (2, 90)
# @kern:requires 0 <= votes <= members
# @kern:ensures not result or (2 * votes > members and votes >= $S)
def has_quorum(votes: int, members: int) -> bool:
    return votes >= max(members // 2 + 1, $S)

# try (Order(2, 300), False), (Order(90, 90000), True)
# @kern:requires order.items >= 0 and order.cents >= 0
# @kern:ensures result >= order.cents
def with_delivery(order: Order, is_express: bool) -> int:
    fee = 0 if order.cents >= $L else $M + order.items
    return order.cents + (2 * fee + $S if is_express else fee)

# try (4000, 9), (10, 1)
# @kern:requires cents >= 0 and 0 <= days_left <= 30
# @kern:ensures 0 <= result <= cents
def refund(cents: int, days_left: int) -> int:
    return max(0, cents * days_left // 30 - $S)

# try ([5, 3, 1],), ([],)
# @kern:ensures result == -1 or stock[result] < $S
def first_short(stock: list[int]) -> int:
    place = 0
    # @kern:invariant 0 <= place <= len(stock)
    while place < len(stock):
        if stock[place] < $S:
            return place
        place += 1
    return -1
"""
ORDERS = "from dataclasses import dataclass\n\n\n@dataclass\nclass Order:\n    items: int\n    cents: int\n"
EDIT = ("return balance - amount", "return max(0, balance - amount)")


def write_project(root: Path) -> None:
    files = {"shop/__init__.py": "", "shop/orders.py": ORDERS}
    chance = random.Random(0)
    small = chance.sample(range(2, 14), 10)  # All different, so that no two modules share a certificate.
    for module, least in zip(MODULES.split(), small, strict=True):
        constants = {"S": least, "M": 10 * least + chance.randrange(10), "L": 1000 + 100 * least}
        text = re.sub(r"\$(\w)", lambda found, known=constants: str(known[found[1]]), FUNCTIONS)
        names: dict[str, object] = {}
        exec(ORDERS + text, names)
        tests = [f"from shop import {module}\nfrom shop.orders import Order\n"]
        for tried, name in re.findall(r"^# try (.*)\n(?:#.*\n)*def (\w+)", text, re.MULTILINE):
            calls = [f"{name}({', '.join(map(repr, each))})" for each in eval(f"[{tried}]", names)]
            checks = "".join(f"    assert {module}.{call} == {eval(call, names)}\n" for call in calls)
            tests.append(f"def test_{name}():\n{checks}")
        files[f"shop/{module}.py"] = "from shop.orders import Order\n" + re.sub(r"# try .*", "", text)
        files[f"tests/test_{module}.py"] = "\n\n".join(tests)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def gate(root: Path) -> Timed:
    run = timed([KERN, "gate", "--format", "json"], str(root))
    report = json.loads(run.output)
    if (report["verdict"], report["counts"].get("proved"), len(report["claims"])) != ("T", 200, 200):
        sys.exit(f"the project should be T with 200 proofs, and is {report['verdict']}: {report['counts']}")
    return run


def both_runs() -> tuple[Timed, Timed]:
    with tempfile.TemporaryDirectory() as folder:
        write_project(root := Path(folder))
        full = gate(root)
        edited = root / "shop/billing.py"
        edited.write_text(edited.read_text().replace(*EDIT))
        return full, gate(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians")
    rounds = [both_runs() for _ in range(parser.parse_args().rounds)]
    figures: dict[str, object] = {"rounds": len(rounds)}
    for clock in ("wall", "cpu"):
        full, again = (
            statistics.median(getattr(run, clock) for run in runs) for runs in zip(*rounds, strict=True)
        )
        figures |= {f"full_{clock}": f"{full:.1f} s", f"again_{clock}": f"{again:.1f} s"}
        figures[f"share_{clock}"] = f"{again / full:.1%}"
    record("incremental_gate", "python evidence/incremental_gate.py", figures, ("pytest", "hypothesis"))
