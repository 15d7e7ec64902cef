"""A continuous product: positions, one alert per defect, coverage and reels. No I/O."""
