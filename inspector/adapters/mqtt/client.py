"""Connecting to the broker."""

import socket
import ssl

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from inspector.config import MqttSettings
from inspector.system.errors import SettingsError

MAX_UNSENT_REPLIES = 1000
SESSION_EXPIRY_S = 30 * 86400


class WatchedClient(Client):
    has_died = False
    """Whether its network thread has ended. `is_connected` does not tell."""
    failure: Exception | None = None

    def loop_forever(
        self, timeout: float = 1.0, retry_first_connection: bool = False
    ) -> MQTTErrorCode:
        try:
            return super().loop_forever(timeout, retry_first_connection)
        except Exception as error:
            self.failure = error
            return MQTTErrorCode.MQTT_ERR_UNKNOWN
        finally:
            self.has_died = True


def make_client(
    settings: MqttSettings, client_id: str, *, persistent: bool = False, reconnects: bool = True
) -> WatchedClient:
    """If `persistent`, the broker keeps its subscriptions and messages while it is away."""
    version = (
        MQTTProtocolVersion.MQTTv5 if settings.protocol == "5" else MQTTProtocolVersion.MQTTv311
    )
    clean_session = None if settings.protocol == "5" else not persistent
    client = WatchedClient(
        CallbackAPIVersion.VERSION2,
        client_id,
        clean_session,
        protocol=version,
        reconnect_on_failure=reconnects,
    )
    # Otherwise an exception in a callback ends the network thread.
    client.suppress_exceptions = True
    if settings.username:
        client.username_pw_set(settings.username, settings.read_password())
    if settings.tls:
        try:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                # Without a password, an encrypted key would prompt for one.
                context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            raise SettingsError(f"mqtt: bad ca_file, cert_file or key_file: {error}") from None
        client.tls_set_context(context)
    client.reconnect_delay_set(1, 5)
    # Otherwise an alert that follows a result waits 40 ms for a delayed TCP acknowledgement.
    client.on_socket_open = lambda _, __, link: link.setsockopt(  # type: ignore[attr-defined]
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )
    if persistent:
        client.max_inflight_messages_set(1)  # No broker's Receive Maximum is lower.
        client.max_queued_messages_set(MAX_UNSENT_REPLIES)
    address = settings.host, settings.port, settings.keepalive_s
    if persistent and settings.protocol == "5":
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval = SESSION_EXPIRY_S
        client.connect_async(*address, clean_start=False, properties=session)
    else:
        client.connect_async(*address)
    return client
