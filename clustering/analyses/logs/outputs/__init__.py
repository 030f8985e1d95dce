"""Every module here is imported, and registers its output files."""
