"""Finds missing and stale Javadoc, without a model."""
