"""Distances between series: the registry, the kernels, and where they run."""
