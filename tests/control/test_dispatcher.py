from inspector.config import Settings
from inspector.control.dispatcher import Dispatcher, Request
from inspector.control.setups import CameraSetups
from inspector.control.teacher import Teacher
from inspector.store.commands import CommandLog, SwitchLog


def test_a_command_that_comes_by_two_transports_is_obeyed_once(store):
    setups = CameraSetups(Settings(cameras={"top": {"kind": "simulator"}}), SwitchLog(store))
    dispatcher, one, other = Dispatcher(setups, Teacher(setups), None, CommandLog(store)), [], []
    dispatcher.dispatch(Request("pause", b'{"id": "p"}', 10, one.append, number=7))
    dispatcher.dispatch(Request("resume", b"{}", 20, one.append))
    dispatcher.dispatch(Request("pause", b'{"id": "p"}', 30, other.append))
    assert [reply.status for reply in one] == ["done", "done"]
    assert other == one[:1]
    assert [bool(setups.setup("top", at).refusal) for at in (5, 15, 35)] == [False, True, False]
