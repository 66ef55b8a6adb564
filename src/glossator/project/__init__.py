"""A user's project: its settings, its Java files and its git repository."""
