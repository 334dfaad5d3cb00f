"""The checker's process. Trusted."""
