"""Running the tests against mutants."""
