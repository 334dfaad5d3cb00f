"""The project around a run: its git history. Private."""
