"""Files -> tables of text -> tracks, and results -> files."""
