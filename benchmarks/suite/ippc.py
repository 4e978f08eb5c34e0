"""Domains of the International Probabilistic Planning Competitions, through pyRDDLGym.

A size is an instance's number. Each step takes one action, or none.
"""

from functools import cache

import gymnasium
import numpy as np

from benchmarks.suite.problem import Description

SYSADMIN, WILDFIRE = "SysAdmin_MDP_ippc2011", "Wildfire_MDP_ippc2014"


@cache
def atom(key: str) -> tuple[str, ...]:
    """`put-out___x1__y2` is `("put_out", "x1", "y2")`."""
    name, _, objects = key.lower().replace("-", "_").partition("___")
    return (name, *objects.split("__")) if objects else (name,)


def true_atoms(fluents) -> list[tuple[str, ...]]:
    return [atom(key) for key, holds in fluents.items() if holds]


class OneAction(gymnasium.Wrapper):
    """The last action does nothing. `static` has the Boolean non-fluents that hold."""

    def __init__(self, domain: str, instance: int) -> None:
        import pyRDDLGym

        super().__init__(pyRDDLGym.make(domain, str(instance)))
        self.keys = list(self.env.action_space)
        self.actions = [*map(atom, self.keys), ("noop",)]
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        fixed = self.env.model.ground_vars_with_values(self.env.model.non_fluents)
        self.static = true_atoms({k: v for k, v in fixed.items() if isinstance(v, bool | np.bool_)})

    def step(self, action):
        return self.env.step({self.keys[action]: True} if action < len(self.keys) else {})


class Entries(gymnasium.ObservationWrapper):
    """The fluents as an array, in the order of `keys`."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.keys = list(env.observation_space)
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(self.keys),))

    def observation(self, fluents):
        return np.array([fluents[key] for key in self.keys], np.float32)


def as_facts(domain: str, instance: int) -> Description:
    env = OneAction(domain, instance)
    return {
        "make_env": lambda: OneAction(domain, instance),
        "observations": lambda fluents: env.static + true_atoms(fluents),
        "actions": env.actions,
    }


def sysadmin(instance: int) -> Description:
    return as_facts(SYSADMIN, instance)


def wildfire(instance: int) -> Description:
    return as_facts(WILDFIRE, instance)


def named_sysadmin(instance: int) -> Description:
    """SysAdmin as named entries, with the network as background facts."""
    env = OneAction(SYSADMIN, instance)
    return {
        "make_env": lambda: Entries(OneAction(SYSADMIN, instance)),
        "observations": [atom(key) for key in env.observation_space],
        "actions": env.actions,
        "background": "".join(f"connected({a}, {b}).\n" for _, a, b in env.static),
    }


def sysadmin_heuristic(instance: int):
    """Reboot the dead computer that feeds the most others."""
    env = OneAction(SYSADMIN, instance)
    computers = [computer for _, computer in env.actions[:-1]]
    feeds = [sum(fact[:2] == ("connected", c) for fact in env.static) for c in computers]

    def act(fluents):
        facts = set(true_atoms(fluents))
        dead = [(feeds[i], i) for i, c in enumerate(computers) if ("running", c) not in facts]
        return max(dead)[1] if dead else len(computers)

    return act


def named_heuristic(instance: int):
    keys, act = list(OneAction(SYSADMIN, instance).observation_space), sysadmin_heuristic(instance)
    return lambda entries: act(dict(zip(keys, entries, strict=True)))


def wildfire_heuristic(instance: int):
    """Put out a burning cell, targets first."""
    env = OneAction(WILDFIRE, instance)
    cells = {i: cell for i, (name, *cell) in enumerate(env.actions) if name == "put_out"}
    is_target = {i: ("target", *cell) in env.static for i, cell in cells.items()}

    def act(fluents):
        facts = set(true_atoms(fluents))
        burning = [(is_target[i], i) for i, cell in cells.items() if ("burning", *cell) in facts]
        return max(burning)[1] if burning else len(env.keys)

    return act
