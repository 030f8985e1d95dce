"""Runs the tiles of a distance matrix on threads or on Dask."""
