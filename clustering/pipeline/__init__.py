"""What an analysis is given and what it returns, whichever analysis it is."""
