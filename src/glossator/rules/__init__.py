"""Sentences that rules derive from the syntax tree and the flow analysis, without a model."""
