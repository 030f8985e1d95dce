"""A junction's legs, and each road user's movement between them."""
