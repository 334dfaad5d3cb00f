"""JUnit XML: what another runner says that it saw."""
