"""Turning counts."""
