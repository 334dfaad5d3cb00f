"""Linear arithmetic with no proof from Z3: it names the lemmas, and CaDiCaL resolves them."""
