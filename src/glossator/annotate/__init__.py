"""Site selection, snippet placement, and the pipeline that `annotate` and `explain` share."""
