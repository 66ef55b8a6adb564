"""The modules of `study.py`, which replicates the experiments of both papers."""
