"""What is particular to the Routes analysis."""
