"""Long runs against real servers. The tests run short forms of the same functions."""
