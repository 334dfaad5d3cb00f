"""Finds proofs and models. Untrusted: a bug here can cost an answer, never make one. Private."""
