"""Evidence from tests: a supervised pytest, and the reports of other runners. Private."""
