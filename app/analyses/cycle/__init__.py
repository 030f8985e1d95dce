"""Cycle in the dashboard and the report."""
