"""Each analysis's tabs, figures and notes."""
