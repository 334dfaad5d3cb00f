"""Z3 in a worker that can be killed, with a new context for each file and no proofs."""

from pathlib import Path

from cvc5_service import DecideFile


def handle(request: DecideFile):
    import z3  # Only in the worker.

    context, text = z3.Context(), Path(request.file).read_text(errors="replace")
    try:
        printed = z3.Z3_eval_smtlib2_string(context.ref(), text)
    except z3.Z3Exception as problem:  # Like the executable, it has gone on after each error.
        printed = problem.value.decode(errors="replace")
    yield next((word for word in printed.split() if word in ("sat", "unsat")), "none")
    z3.reset_params()  # A file's options are global.
