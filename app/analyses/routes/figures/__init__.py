"""The figures of Routes."""
