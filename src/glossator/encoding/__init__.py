"""Converts a site to model input. Training and annotating share every step."""
