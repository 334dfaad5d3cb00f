"""A small proof-producing SMT search: CaDiCaL, in a loop with a lemma generator for each theory."""
