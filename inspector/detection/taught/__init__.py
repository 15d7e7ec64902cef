"""Learning what is sound from good frames, and judging by it."""
