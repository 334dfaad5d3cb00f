"""The library's verbs: gather evidence from the workers, and join it. Private."""
