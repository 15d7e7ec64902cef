"""Where results go: MQTT, metrics, HTTP and systemd."""
