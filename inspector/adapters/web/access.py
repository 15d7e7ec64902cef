"""Who may see the page: this machine's own browser, and whoever has the token."""

from base64 import b64decode
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address

from aiohttp import web
from yarl import URL

_PROXY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Real-IP"


def admit(request: web.Request, token: str | None) -> None:
    """Raises the refusal, if there is one."""
    if _is_local(request):
        return
    if token is None:
        raise web.HTTPForbidden(
            text="Open this page as localhost on the inspector's own machine, or set http.token."
        )
    # Digests, so that not even the token's length shows in the time taken.
    if not compare_digest(sha256(_offered(request)).digest(), sha256(token.encode()).digest()):
        raise web.HTTPUnauthorized(
            text="Give the token as the password, with any user name.",
            headers={"WWW-Authenticate": 'Basic realm="inspector", charset="UTF-8"'},
        )


def _is_local(request: web.Request) -> bool:
    """A foreign site whose name was rebound to loopback still sends that name as the Host."""
    try:
        host = URL(f"//{request.headers.get('Host', '')}").host
    except ValueError:
        return False
    return (
        _is_loopback(request.remote)
        and (host == "localhost" or _is_loopback(host))
        and not any(header in request.headers for header in _PROXY_HEADERS)
    )


def _is_loopback(text: str | None) -> bool:
    try:
        address = ip_address(text or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _offered(request: web.Request) -> bytes:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return b64decode(credentials).partition(b":")[2]
        return credentials.encode() if scheme.lower() == "bearer" else b""
    except ValueError:
        return b""
