"""Logs in the dashboard and the report."""
