"""The `[mqtt]` and `[http]` tables."""

from typing import Literal, Self

from pydantic import (
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from inspector.config.fields import Host, LocalPath, Port, Table, read_text
from inspector.system.errors import SettingsError

MIN_TOKEN_LENGTH = 16


class MqttSettings(Table):
    host: Host = "127.0.0.1"
    port: Port = 1883
    protocol: Literal["5", "3.1.1"] = "5"
    keepalive_s: int = Field(15, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    password_file: LocalPath | None = None
    tls: bool = False
    ca_file: LocalPath | None = None
    cert_file: LocalPath | None = None
    key_file: LocalPath | None = None

    @field_validator("protocol", mode="before")
    @classmethod
    def _as_text(cls, protocol: object) -> str:
        return str(protocol)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need tls = true")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    def read_password(self) -> str | None:
        if self.password_file:
            return read_text(self.password_file).rstrip("\n")
        return self.password.get_secret_value() if self.password else None


class HttpSettings(Table):
    host: Host = "127.0.0.1"
    port: int = Field(9464, ge=0, le=65535, description="0 takes any free port.")
    token: SecretStr | None = None
    token_file: LocalPath | None = None
    stale_s: float = Field(5.0, gt=0, description="The page shows no pass on an older frame.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.token is not None and self.token_file:
            raise ValueError("give token or token_file, not both")
        return self

    def read_token(self) -> str | None:
        """Raises `SettingsError` if it is unreadable or easy to guess."""
        if self.token_file:
            key, token = "token_file", read_text(self.token_file).strip()
        elif self.token is not None:
            key, token = "token", self.token.get_secret_value()
        else:
            return None
        if len(token) < MIN_TOKEN_LENGTH or not token.isprintable():
            raise SettingsError(
                f"http.{key}: a token is one line of at least {MIN_TOKEN_LENGTH} characters"
            )
        return token
