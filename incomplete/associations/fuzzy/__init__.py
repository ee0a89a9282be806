"""Fuzzy association rules."""
