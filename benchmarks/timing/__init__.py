"""The benchmarks of `speed.py`. Each takes `BenchmarkInputs` and yields `TableRow` objects."""
