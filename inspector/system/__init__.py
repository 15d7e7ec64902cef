"""What every part needs of the process and its files."""
