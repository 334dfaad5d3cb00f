"""Decides what counts as proved (`kernel`, `rules`) and as refuted (`models`). Trusted, private."""
