"""For each module of kern/checker/rules: steps to accept, steps to reject, and random ones."""
