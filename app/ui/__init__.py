"""What the pages of all analyses share: components, controls, tabs and figures."""
