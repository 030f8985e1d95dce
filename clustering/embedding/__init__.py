"""Two-dimensional embeddings of a distance space."""
