"""What is particular to Cycle: cleaning, micro-trips, indicators, and the choice of a cycle."""
