"""The tabs that every analysis has."""
