"""What evidence adds up to. No input or output. Trusted."""
