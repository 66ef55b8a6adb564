"""The language server: protocol handling only, on top of `annotate` and `check`."""
