"""The table of output files, and the writers of CSV, workbooks and output directories."""
