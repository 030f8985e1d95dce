"""What is particular to Logs: channels, an even clock, windows, and words for the groups."""
