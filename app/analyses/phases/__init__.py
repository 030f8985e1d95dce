"""Phases in the dashboard and the report."""
