"""One module for each variant, or for a family that differs in a line."""
