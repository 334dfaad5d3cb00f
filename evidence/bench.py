"""kern beside bare Z3 and a self-checking cvc5, file by file: python evidence/bench.py CORPUS"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from contenders import STAGES, Kern, Peer, Run, run_kern, run_z3
from record import record, table

Results = dict[str, Run]  # Of one file, by contender.
ANSWERS = ("unsat", "sat")
PLOT = Path(__file__).parent.parent / "docs/images/cactus.svg"
# The first that matches the file's logic.
THEORIES = {
    "strings, floats": r"^QF_S|FP",
    "quantified": r"^(?!QF_)",
    "bit-vectors": r"BV",
    "nonlinear": r"N[IR]+A",
    "arrays, datatypes": r"^QF_A|DT",
    "core": r"",
}


def theory_of(file: Path) -> str:
    logic = re.search(r"\(set-logic\s+(\w+)", file.read_text(errors="replace"))
    name = file.parent.name if not logic or logic[1] == "ALL" else logic[1]
    return next(theory for theory, pattern in THEORIES.items() if re.search(pattern, name))


def measure(files: list[Path], timeout: float) -> dict[Path, Results]:
    ours, z3, cvc5, measured = Kern(), Peer("z3_service"), Peer("cvc5_service"), {}
    ours.warm()
    with TemporaryDirectory() as scratch:
        certificate, options = f"{scratch}/certificate", {"timeout": timeout, "allow_vacuous": True}
        for file in files:
            runs = measured[file] = {
                "z3": z3.run(str(file), timeout),
                "cvc5": cvc5.run(str(file), timeout),
                "kern": ours.prove(str(file), certificate, **options),
            }
            if runs["kern"].answer:
                runs["check"] = ours.check(str(file), certificate, **options)
                runs["z3 alone"], runs["kern alone"] = (
                    run_z3(str(file), timeout),
                    run_kern(str(file), timeout),
                )
            else:
                ours.warm()
            print(
                file, *(f"{name}: {run.answer} {run.seconds:.3f}" for name, run in runs.items()), flush=True
            )
    return measured


def ratios(results: list[Results], ours: str, theirs: str, answer: str | None = None) -> tuple[int, str, str]:
    """Over the files that both decide: their count, the geometric mean, and the ratio of the totals."""
    both = [each for each in results if ours in each and each[ours].answer and each[theirs].answer]
    pairs = [
        (each[ours].seconds, each[theirs].seconds) for each in both if answer in (None, each[ours].answer)
    ]
    if not pairs:
        return 0, "-", "-"
    total = sum(a for a, _ in pairs) / sum(b for _, b in pairs)
    return len(pairs), f"{geometric_mean(a / b for a, b in pairs):.2f}", f"{total:.2f}"


def _cell(results: list[Results], ours: str, answer: str) -> str:
    count, mean, total = ratios(results, ours, "z3 alone" if ours == "kern alone" else "z3", answer)
    return f"{mean}x, {total}x ({count})" if count else "-"


def tables(groups: dict[str, list[Results]]) -> dict[str, list[str]]:
    solvers, stages = ("z3", "cvc5", "kern"), list(dict.fromkeys(STAGES.values()))
    decided = [["Theory", "Unsat: Z3", "cvc5", "kern", "Sat: Z3", "cvc5", "kern"]]
    against = [["Theory", "Unsat: kern", "cvc5", "Sat: kern", "cvc5"]]
    alone = [["Theory", "Unsat", "Sat"]]
    by_stage, memory = [["Theory", *stages]], [["Theory", "Z3", "cvc5", "kern"]]
    for theory, results in groups.items():
        runs = {name: [each[name] for each in results if each[name].answer] for name in solvers}
        decided.append([theory, *(sum(r.answer == a for r in runs[n]) for a in ANSWERS for n in solvers)])
        against.append([theory, *(_cell(results, name, a) for a in ANSWERS for name in ("kern", "cvc5"))])
        alone.append([theory, *(_cell(results, "kern alone", each) for each in ANSWERS)])
        seconds = sum((Counter(run.stages) for run in runs["kern"]), Counter())
        by_stage.append([theory, *(f"{seconds[stage]:.1f}" for stage in stages)])
        memory.append([theory, *(max((run.megabytes for run in each), default=0) for each in runs.values())])
    named = {"decided": decided, "ratios": against, "alone": alone, "stages": by_stage, "memory": memory}
    return {name: table(*rows) for name, rows in named.items()}


def plot(results: list[Results]) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "kern", "font.family": "sans-serif"}
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    labels = {"z3": "Z3, no proof", "cvc5": "cvc5, checking itself", "kern": "kern", "check": "kern check"}
    for (name, label), style in zip(labels.items(), (":", "-.", "-", "--"), strict=True):
        seconds = sorted(each[name].seconds for each in results if name in each and each[name].answer)
        axes.plot(range(1, len(seconds) + 1), seconds, style, label=f"{label} ({len(seconds)})")
    axes.set(xlabel="Files decided", ylabel="Seconds for each, at most", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def headlines(measured: dict[Path, Results], timeout: float) -> dict[str, object]:
    results, figures = list(measured.values()), {}
    for key, (ours, theirs, answer) in {
        "unsat": ("kern", "z3", "unsat"),
        "sat": ("kern", "z3", "sat"),
        "alone": ("kern alone", "z3 alone", "unsat"),
        "check": ("check", "kern", None),
        "against_cvc5": ("kern", "cvc5", "unsat"),
    }.items():
        names = (f"{key}_files", f"{key}_mean", f"{key}_total")
        figures |= dict(zip(names, ratios(results, ours, theirs, answer), strict=True))
    quick = [each for each in results if each["kern"].seconds <= timeout / 2]
    figures["quick_files"], _, figures["quick_total"] = ratios(quick, "kern", "z3", "unsat")
    decided = {file: each["kern"] for file, each in measured.items() if each["kern"].answer}
    slowest = sorted(decided, key=lambda file: -decided[file].seconds)[:8]
    rows = [
        (
            f"{f.parent.name}/{f.stem}",
            f"{measured[f]['z3'].seconds:.2f}",
            f"{decided[f].seconds:.1f}",
            max(decided[f].stages, key=decided[f].stages.get),
        )
        for f in slowest
    ]
    total, checker = (
        sum(r.seconds for r in decided.values()),
        sum(r.stages.get(s, 0) for r in decided.values() for s in ("parse", "check")),
    )
    return figures | {
        "slowest": table(("File", "Z3", "kern", "Longest stage"), *rows),
        "workers_per_core": f"{(total - checker) / checker:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of .smt2 files, each with one check-sat")
    parser.add_argument("--timeout", type=float, default=20, help="seconds for each file and solver")
    given = parser.parse_args()
    if not (files := sorted(given.corpus.rglob("*.smt2"))):
        parser.error(f"{given.corpus} holds no .smt2 file")
    measured = measure(files, given.timeout)
    for file, runs in measured.items():
        if len({run.answer for run in runs.values()} - {None}) > 1:
            sys.exit(f"{file}: the solvers disagree")
        if runs["kern"].answer and not runs["check"].answer:
            sys.exit(f"{file}: its certificate did not check again")
    theories = {file: theory_of(file) for file in files}
    groups = {theory: [measured[f] for f in files if theories[f] == theory] for theory in reversed(THEORIES)}
    groups = {theory: each for theory, each in groups.items() if each} | {"all": list(measured.values())}
    plot(groups["all"])
    figures = {
        "files": len(files),
        "timeout": f"{given.timeout:g}",
        **headlines(measured, given.timeout),
        **tables(groups),
    }
    unsat = [each for each in measured.values() if any(run.answer == "unsat" for run in each.values())]
    figures["proved"] = f"{sum(bool(each['kern'].answer) for each in unsat)} of the {len(unsat)}"
    plain = [each for file, each in measured.items() if theories[file] != "strings, floats"]
    figures["plain_total"] = ratios(plain, "kern", "z3", "unsat")[2]
    figures["plain_alone_total"] = ratios(plain, "kern alone", "z3 alone", "unsat")[2]
    record("bench", f"python evidence/bench.py CORPUS --timeout {given.timeout:g}", figures, ["cvc5"])


if __name__ == "__main__":
    main()
