"""What the peers see. Each function takes an instance of an environment, and returns its encoding.

PPO gets a vector, which is then standardised entry by entry. DeepSets gets a row for each object
that actions apply to. Its columns are scaled here, so that all objects are treated alike.
"""

import gymnasium
import numpy as np

from benchmarks.suite.ippc import true_atoms
from benchmarks.suite.problem import Encoding


def flat(env: gymnasium.Env) -> Encoding:
    """The numbers as they are, and a `Discrete` observation one-hot."""
    space = env.observation_space
    return lambda observation, _: gymnasium.spaces.flatten(space, observation)


def one_hot(env: gymnasium.Env) -> Encoding:
    """Each of some small whole numbers one-hot."""
    space = env.observation_space
    values = np.arange(space.low.min(), space.high.max() + 1)
    return lambda observation, _: (observation[:, None] == values).ravel()


def with_mask(_env: gymnasium.Env) -> Encoding:
    return lambda observation, info: np.append(observation, info["action_mask"])


def fluents(env: gymnasium.Env) -> Encoding:
    """An instance's non-fluents never change, so they are left out."""
    keys = list(env.observation_space)
    return lambda observation, _: [observation[key] for key in keys]


def doorkey(_env: gymnasium.Env) -> Encoding:
    things = ("key", "door", "goal")
    flags = [("carrying",), ("blocked",), ("door_open",), *(("facing", x) for x in things)]
    offsets = [(axis, thing) for thing in things for axis in ("ahead", "right")]

    def encode(facts, _):
        values = {fact[:2]: fact[2] for fact in facts if len(fact) == 3}
        return [flag in facts for flag in flags] + [values.get(key, 0) for key in offsets]

    return encode


def moves(_env: gymnasium.Env) -> Encoding:
    def encode(observation, _):
        hole, edge, distance = observation.reshape(3, -1)
        return np.array([hole, edge, distance / 4, distance - distance.mean()]).T

    return encode


def items(_env: gymnasium.Env) -> Encoding:
    def encode(observation, _):
        weight, value, fits = observation[:-1].reshape(3, -1)
        room = np.full_like(fits, observation[-1])
        return np.array([(weight - 50) / 30 * fits, (value - 50) / 30 * fits, fits, room / 60]).T

    return encode


def jobs(_env: gymnasium.Env) -> Encoding:
    """Each number on a fixed scale, and standardised against the other jobs'."""
    scales = np.array([[50], [400], [8]])

    def encode(observation, info):
        centred = observation - observation.mean(axis=1, keepdims=True)
        standard = centred / (centred.std(axis=1, keepdims=True) + 1)
        return np.vstack([observation / scales - 1, standard, info["action_mask"]]).T

    return encode


def computers(env: gymnasium.Env) -> Encoding:
    """A set has no edges, so each row counts its neighbours, and those that are running."""
    names = [name for _, name in env.actions[:-1]]
    feeds = np.array([[("connected", a, b) in env.static for b in names] for a in names], float)
    degrees = [feeds.sum(axis=0) / 2, feeds.sum(axis=1) / 2]

    def encode(observation, _):
        facts = set(true_atoms(observation))
        running = np.array([("running", name) in facts for name in names], float)
        return np.array([2 * running - 1, running @ feeds / 2, feeds @ running / 2, *degrees]).T

    return encode


def cells(env: gymnasium.Env) -> Encoding:
    """Each row also counts the neighbours that are burning, and those that are targets."""
    places = [action[1:] for action in env.actions if action[0] == "put_out"]
    near = np.array([[("neighbor", *a, *b) in env.static for b in places] for a in places]) / 2
    target = np.array([("target", *place) in env.static for place in places])

    def encode(observation, _):
        facts = set(true_atoms(observation))
        burning, spent = ([(x, *at) in facts for at in places] for x in ("burning", "out_of_fuel"))
        return np.array([burning, spent, target, near @ burning, near @ target]).T

    return encode
