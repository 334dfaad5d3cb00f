"""Z3, through its C interface: terms in, and proofs and models out."""
