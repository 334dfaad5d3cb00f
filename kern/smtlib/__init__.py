"""SMT-LIB 2.6 scripts to obligations, and terms back to text. Trusted, private."""
