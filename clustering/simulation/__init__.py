"""Simulated data, for the built-in sample, the tests and the benchmarks."""
