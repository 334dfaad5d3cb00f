"""Z3's proof DAG, replayed step by step into the checker's calculus."""
