"""The intermediate language between Python and obligations. It knows nothing of Python."""
