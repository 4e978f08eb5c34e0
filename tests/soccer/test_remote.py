"""The client against a recording, and against a real server where one can be started."""

import time

import numpy as np
import pytest

import relift
from relift import ReliftError, load_task
from relift.tasks.soccer import connection, protocol
from relift.tasks.soccer import state as s
from relift.tasks.soccer.remote import disconnect, on_server
from tests.soccer import live, traces
from tests.soccer.recorded_server import RecordedServer, bound, recorded

ONE = np.zeros(1, np.int64)
AHEAD, LEFT, PASS, SHOOT_RIGHT = (np.array([number]) for number in (0, 2, 4, 7))
needs_server = pytest.mark.skipif(bool(live.obstacle()), reason=str(live.obstacle()))


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(connection, "IDLE_SECONDS", 600)
    servers = []

    def start(*edit):
        servers.append(RecordedServer(*edit))
        return servers[-1], on_server(load_task("breakaway:2v1"), servers[-1].address)

    yield start
    disconnect()
    for server in servers:
        server.stop()


def test_a_recorded_state_is_read():
    message = next(m for m in recorded("l1") if m.startswith("(fullstate 8"))
    bodies = np.zeros(4, s.BODY)
    assert protocol.read_state(message, ["l 1", "l 2", "r 1"], bodies) == s.CAUGHT
    assert bodies["pos"].tolist() == [49 + 4.71489e-17j, 39.55, 40 + 8j, 49.385]
    assert bodies["facing"].tolist() == [0, 0, -20, 180]
    assert bodies["stamina"].tolist() == [0, 8000, 8000, 8000]
    with pytest.raises(ReliftError, match="other players"):
        protocol.read_state(message, ["l 1", "r 1"], bodies[:3])


def test_the_recorded_goal_and_catch_end_two_games(serve):
    server, task = serve()
    shot = task.start(ONE)
    holder = f"l{shot.bodies[0, 1].ranked}"
    assert [column[0] for column in shot.take(ONE, SHOOT_RIGHT)] == [1, 4, True, False, True]
    caught = task.start(ONE).take(ONE, SHOOT_RIGHT)
    assert [column[0] for column in caught] == [0, 1, True, False, False]
    assert server.heard["r1"][0] == "(init Defenders (version 19) (goalie))"
    assert server.heard[holder][3].startswith("(kick 100.0000 ")
    assert server.heard["trainer"].count("(recover)") == 2
    disconnect()
    time.sleep(0.1)
    assert server.heard["l2"][-1] == "(bye)"


def test_it_answers_while_the_caller_is_busy(serve, monkeypatch):
    monkeypatch.setattr(connection, "IDLE_SECONDS", 0.01)
    server, task = serve()
    task.start(ONE)
    deadline = time.monotonic() + 20
    while server.cycles < 10:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_absent_server_is_named(monkeypatch):
    monkeypatch.setattr(protocol, "PATIENCE", 0.05)
    with bound() as silent:
        address = f"127.0.0.1:{silent.getsockname()[1] - 1}"
        with pytest.raises(ReliftError, match=f"{address} does not answer"):
            relift.evaluate("random", "breakaway:2v1", 1, server=address)


def test_a_server_that_dies_is_named(serve):
    server, task = serve()
    games = task.start(ONE)
    server.stop()
    with pytest.raises(ReliftError, match="has stopped answering"):
        games.take(ONE, AHEAD)


def test_a_missing_option_is_named(serve):
    _, task = serve(lambda message: message.replace("(use_offside 0)", "(use_offside 1)"))
    with pytest.raises(ReliftError, match=r"started with server::use_offside=false$"):
        task.start(ONE)


@pytest.mark.parametrize(
    ("task", "address", "message"),
    [
        ("breakaway:2v1", "localhost", "HOST:PORT"),
        ("breakaway:2v1", "localhost:70000", "HOST:PORT"),
        ("breakaway:2v1", "a..b:6000", "HOST:PORT"),
        ("breakaway:12v1", "localhost:6000", "11 players"),
        ("keepaway:3v2", "localhost:6000", "only BreakAway"),
    ],
)
def test_what_no_server_can_play_is_refused(task, address, message):
    with pytest.raises(ReliftError, match=message):
        on_server(load_task(task), address)


@needs_server
def test_without_noise_the_real_server_plays_our_game_despite_pauses_and_new_teams():
    with live.running_server(**traces.QUIET):
        for size in ("2v1", "4v3", "3v2"):
            task = load_task(f"breakaway:{size}")
            for name, value in traces.QUIET.items():
                task.match[name] = value
            ours, theirs = task.start(ONE), on_server(task, live.ADDRESS).start(ONE)
            for action, pause in [(AHEAD, 0), (PASS, 0), (LEFT, 1.5)]:
                time.sleep(pause)
                assert ours.take(ONE, action).durations == theirs.take(ONE, action).durations
                np.testing.assert_allclose(theirs.bodies["pos"], ours.bodies["pos"], atol=0.05)


@needs_server
def test_an_agent_learns_on_the_real_server_until_it_dies():
    with live.running_server() as server:
        assert len(relift.train("breakaway:2v1", 50, server=live.ADDRESS).curve.scores) == 50
        server.kill()
        with pytest.raises(ReliftError, match="rcssserver at"):
            relift.evaluate("random", "breakaway:2v1", 1, server=live.ADDRESS)
