"""Answers from data: the checks on a table, the tests, and the oracle that applies them."""
