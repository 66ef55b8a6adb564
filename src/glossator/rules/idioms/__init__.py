"""Inline comments for known code patterns."""
