"""The analyses, each in its own package, and the registry that lists them."""
