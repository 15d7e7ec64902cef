"""The work of the commands on picture files: inspect, teach, evaluate and compare."""
