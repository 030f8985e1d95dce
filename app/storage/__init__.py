"""The data directory: stored analyses, uploads in progress, and the cache."""
