"""cvc5 in a worker that can be killed, producing and checking its own proofs and models."""

from kern.codec import Request


class DecideFile(Request[str]):
    file: str


def handle(request: DecideFile):
    import cvc5  # Only in the worker.

    manager = cvc5.TermManager()
    solver, symbols = cvc5.Solver(manager), cvc5.SymbolManager(manager)
    for option in (
        "produce-proofs",
        "check-proofs",
        "produce-models",
        "check-models",
        "strings-exp",
        "fp-exp",
    ):
        solver.setOption(option, "true")
    solver.setOption("incremental", "false")
    parser = cvc5.InputParser(solver, symbols)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, request.file)
    while not (command := parser.nextCommand()).isNull():
        printed = command.invoke(solver, symbols).strip()
        if command.getCommandName() in ("check-sat", "check-sat-assuming"):
            yield printed
            return
    yield "none"
