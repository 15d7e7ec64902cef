import json

from inspector.messages import Alert
from tests.support.line import result


def test_an_alert_repeats_its_result_under_an_id_of_its_own():
    seen = result()
    alert = Alert.about(seen)
    assert (seen.topic, alert.topic) == ("inspector/line1/top/result", "inspector/line1/top/defect")
    payload = json.loads(seen.payload)
    assert payload["schema"] == 1
    assert payload["captured_at"] == "2027-01-02T07:00:00.123Z"
    assert payload["latency_ms"] == 6.1
    assert alert.id != seen.id
    own = {"id": alert.id, "result_id": seen.id, "kind": "defect", "image": None, "overlay": None}
    own |= {"length_mm": None, "width_mm": None, "area_mm2": None}
    assert json.loads(alert.payload) == payload | own | {"shortened": False}
