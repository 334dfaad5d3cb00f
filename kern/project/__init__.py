"""The project around a run: its configuration, files, git history and ledger. Private."""
