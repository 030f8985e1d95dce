"""The checks for odd driving and tracker faults."""
