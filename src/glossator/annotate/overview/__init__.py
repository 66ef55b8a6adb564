"""The overview of each type in a file, for `explain FILE`. It needs no model."""
