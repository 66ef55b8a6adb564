"""Parses Java source into syntax trees, comment sites and existing comments."""
