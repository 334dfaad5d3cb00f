"""The soundness campaign: kern against other solvers, forged certificates and a fuzzer."""
