"""MQTT: one connection publishes, and each subscription has its own."""
