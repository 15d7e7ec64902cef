"""The long-running process. The only package that wires the others together."""
