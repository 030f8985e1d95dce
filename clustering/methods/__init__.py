"""The clustering methods that all analyses share."""
