import asyncio
from base64 import b64encode
from unittest.mock import Mock

import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import make_mocked_request
from prometheus_client import CollectorRegistry

from inspector.adapters.web import HealthReport, Monitor, serve
from inspector.adapters.web.access import admit
from inspector.config import HttpSettings, Settings
from inspector.system.errors import SettingsError

TOKEN = "correct-horse-battery"
HEALTH = HealthReport(
    healthy=True, problems=[], cameras_up={}, mqtt_connected=True, outbox_pending=0
)


def status_for(peer, token, **headers):
    transport = Mock(get_extra_info=lambda key, *_: (peer, 1) if key == "peername" else None)
    request = make_mocked_request("GET", "/", {"Host": "localhost"} | headers, transport=transport)
    try:
        admit(request, token)
    except web.HTTPException as refusal:
        return refusal.status
    return 200


@pytest.mark.parametrize("peer", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
@pytest.mark.parametrize("host", ["localhost:9464", "127.0.0.1", "[::1]:9464"])
def test_the_own_machine_needs_no_token(peer, host):
    assert status_for(peer, TOKEN, Host=host) == 200


@pytest.mark.parametrize(
    ("peer", "headers"),
    [
        ("192.0.2.7", {}),
        ("127.0.0.1", {"Host": "127.0.0.1.example.org"}),
        ("127.0.0.1", {"Host": "[broken"}),
        ("127.0.0.1", {"Forwarded": "for=192.0.2.7"}),
    ],
)
def test_everyone_else_needs_the_token(peer, headers):
    basic = "Basic " + b64encode(f"anyone:{TOKEN}".encode()).decode()
    for right in basic, f"Bearer {TOKEN}":
        assert status_for(peer, TOKEN, Authorization=right, **headers) == 200
        assert status_for(peer, None, Authorization=right, **headers) == 403
    for wrong in "", "Bearer ", f"Bearer {TOKEN}x", "Basic é", "Basic a":
        assert status_for(peer, TOKEN, Authorization=wrong, **headers) == 401


def test_only_metrics_and_health_are_open_and_the_token_is_never_logged(tmp_path, store, caplog):
    settings = Settings(state_dir=tmp_path / "state", http=HttpSettings(port=0, token=TOKEN))
    guarded = {"/": 200, "/live": 200, "/history": 200, "/static/page.js": 200}
    guarded |= {"/report?reel=x": 404, "/defects/x": 404}

    async def visit():
        server = serve(settings, CollectorRegistry(), lambda: HEALTH, Monitor([], 5))
        async with server as address, ClientSession(address, headers={"Host": "plant"}) as client:
            for path in "/metrics", "/healthz":
                assert (await client.get(path)).status == 200
            for path, status in guarded.items():
                assert (await client.get(path)).status == 401
                answer = await client.get(path, headers={"Authorization": f"Bearer {TOKEN}"})
                assert answer.status == status
                assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            reader, writer = await asyncio.open_connection(address.host, address.port)
            writer.write(f"GET / HTTP/1.1\r\nAuthorization : Bearer {TOKEN}\r\n\r\n".encode())
            assert b" 400 " in await reader.readline()
            writer.close()

    caplog.set_level("DEBUG")
    asyncio.run(visit())
    assert TOKEN not in caplog.text + settings.model_dump_json()


def test_a_token_file_is_read_and_an_empty_one_refused(tmp_path):
    (path := tmp_path / "token").write_text(f"{TOKEN}\n")
    assert HttpSettings(token_file=path).read_token() == TOKEN
    path.write_text("\n")
    with pytest.raises(SettingsError, match="at least 16"):
        HttpSettings(token_file=path).read_token()
