"""Mines, cleans, deduplicates and splits the examples that models learn from."""
