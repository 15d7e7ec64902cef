"""Every algorithm on one picture, side by side."""
