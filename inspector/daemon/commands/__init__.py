"""Commands that arrive over MQTT: their payloads, their delivery, and what they do."""
