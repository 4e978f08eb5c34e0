"""Gymnasium's CartPole and Taxi. Taxi comes as its one `Discrete` number, and decoded."""

import gymnasium
import numpy as np

from benchmarks.suite.problem import Description

TAXI_ACTIONS = ["south", "north", "east", "west", "pickup", "dropoff"]
IN_TAXI = 4


class DecodedTaxi(gymnasium.ObservationWrapper):
    """The stop is the passenger's place, and after the pickup the destination."""

    observation_space = gymnasium.spaces.Box(0, 4, (5,))

    def observation(self, state):
        row, column, passenger, destination = self.unwrapped.decode(state)
        occupied = passenger == IN_TAXI
        stop = self.unwrapped.locs[destination if occupied else passenger]
        return np.array([row, column, *stop, occupied], np.float32)


def cartpole(_size: None) -> Description:
    return {
        "make_env": lambda: gymnasium.make("CartPole-v1"),
        "observations": ["position(cart)", "speed(cart)", "angle(pole)", "spin(pole)"],
        "actions": ["push(left)", "push(right)"],
        "discount": 0.99,
    }


def taxi(_size: None) -> Description:
    return {
        "make_env": lambda: gymnasium.make("Taxi-v4"),
        "observations": ["state"],
        "actions": TAXI_ACTIONS,
    }


def decoded_taxi(_size: None) -> Description:
    return {
        "make_env": lambda: DecodedTaxi(gymnasium.make("Taxi-v4")),
        "observations": ["row(taxi)", "column(taxi)", "row(stop)", "column(stop)", "occupied"],
        "actions": TAXI_ACTIONS,
    }
