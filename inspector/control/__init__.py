"""Commands and what they change, apart from how they arrive."""
