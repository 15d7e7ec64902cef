"""Ways for events to leave and commands to arrive: MQTT, HTTP, metrics and systemd."""
