"""Metrics and their statistics: model evaluation, system comparison and surveys."""
