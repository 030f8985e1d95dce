"""From a tracker's output to road users."""
