"""The start page, the import page and the explorer."""
