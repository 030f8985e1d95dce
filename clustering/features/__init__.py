"""Feature families, which describe a series by a vector of fixed length."""
