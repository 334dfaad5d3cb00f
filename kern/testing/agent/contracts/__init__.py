"""Evaluating contracts on the calls that are made while tests run."""
