"""Thin callers of the library. Private."""

EXIT_USAGE, EXIT_NOTHING_MEASURED, EXIT_INTERRUPTED = 2, 3, 130
