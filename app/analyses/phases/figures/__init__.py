"""The figures of Phases."""
