"""The untrusted rest of the checker's process: it hands requests to `kern.checking`, and shows values."""
