"""Four more environments, chosen before the learner was tuned. No default may be tuned on them."""

import gymnasium
import numpy as np

from benchmarks.suite import encodings, ippc
from benchmarks.suite.problem import Description, Encoding, Peer, Problem

NEAREST = 3


def mountain_car(_size: None) -> Description:
    return {
        "make_env": lambda: gymnasium.make("MountainCar-v0"),
        "observations": ["position(car)", "speed(car)"],
        "actions": ["push(left)", "coast", "push(right)"],
        "discount": 0.99,
    }


class Hand(gymnasium.ObservationWrapper):
    observation_space = gymnasium.spaces.Box(0, 31, (3,))

    def observation(self, hand):
        return np.array(hand, np.float32)


def blackjack(_size: None) -> Description:
    return {
        "make_env": lambda: Hand(gymnasium.make("Blackjack-v1")),
        "observations": ["total(player)", "showing(dealer)", "usable_ace"],
        "actions": ["stick", "hit"],
        "discount": 1.0,
    }


class Things(gymnasium.ObservationWrapper):
    """MinAtar's Asterix as facts. Each lane has at most one thing, which is gold or an enemy."""

    def observation(self, _image):
        game = self.unwrapped.game.env
        facts = [("x", "player", game.player_x), ("y", "player", game.player_y)]
        for x, y, rightwards, is_gold in filter(None, game.entities):
            thing = f"thing{y}"
            facts += [
                ("gold" if is_gold else "enemy", thing),
                ("dx", thing, x - game.player_x),
                ("dy", thing, y - game.player_y),
                ("vx", thing, 1 if rightwards else -1),
            ]
        return facts


def asterix(_size: None) -> Description:
    from minatar.gym import BaseEnv

    return {
        "make_env": lambda: Things(BaseEnv("asterix", use_minimal_action_set=True)),
        "observations": lambda facts: facts,
        "actions": ["stay", "move(left)", "move(up)", "move(right)", "move(down)"],
        "discount": 0.99,
        "max_steps": 500,
    }


def nearest_things(_env: gymnasium.Env) -> Encoding:
    """The player's place, then the nearest enemies, then the nearest pieces of gold."""

    def encode(facts, _):
        values = {fact[:2]: fact[2] for fact in facts if len(fact) == 3}
        vector = [values["x", "player"], values["y", "player"]]
        for kind in ("enemy", "gold"):
            things = [fact[1] for fact in facts if fact[0] == kind]
            offsets = [[values[name, thing] for name in ("dx", "dy", "vx")] for thing in things]
            rows = sorted([abs(dx) + abs(dy), dx, dy, vx] for dx, dy, vx in offsets)[:NEAREST]
            for distance, dx, dy, vx in rows:
                vector += [1 / (1 + distance), dx / (1 + distance), dy / (1 + distance), vx]
            vector += [0] * 4 * (NEAREST - len(rows))
        return vector

    return encode


def tamarisk(instance: int) -> Description:
    return ippc.as_facts("Tamarisk_MDP_ippc2014", instance)


HELD_OUT = {
    "mountain-car": Problem(mountain_car, tests=100),
    "blackjack": Problem(blackjack, tests=10_000),
    "asterix": Problem(asterix, tests=100),
    "tamarisk": Problem(tamarisk, 1, 10, tests=100),
}

HELD_OUT_PEERS = [
    Peer("mountain-car", "PPO", encodings.flat, "reuse", 120_000),
    Peer("blackjack", "PPO", encodings.flat, "myopic", 80_000),
    Peer("asterix", "PPO", nearest_things, "wide", 420_000),
    Peer("tamarisk", "PPO", encodings.fluents, "myopic", 28_000),
]
