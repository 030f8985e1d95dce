"""Plane geometry of tracks: polylines, centre lines, lanes and flow."""
