"""Items under one distance: sampling, neighbours, quality metrics and outliers."""
