"""Small environments whose behaviour is set by their arguments."""

import gymnasium
import numpy as np
from gymnasium import spaces

import relift
from relift.knowledge.catalog import parse_knowledge
from relift.logic.query import Query
from relift.logic.reader import read_term
from relift.logic.symbols import decode
from relift.logic.terms import conjuncts, variables


class Scripted(gymnasium.Env):
    """Each observation is drawn by a function of the random generator and the time."""

    def __init__(self, observe, space=None, actions=2, length=3, info=dict, reward=1.0):
        self.observe, self.length, self.info, self.reward = observe, length, info, reward
        self.observation_space = space or spaces.Box(-10, 10, (2,))
        self.action_space = spaces.Discrete(actions) if isinstance(actions, int) else actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(self.np_random, 0), self.info()

    def step(self, action):
        assert action in self.action_space
        self.time += 1
        ended = self.time == self.length
        return self.observe(self.np_random, self.time), self.reward, ended, False, self.info()


def two_numbers(rng, time):
    return rng.uniform(-5, 5, 2)


def named_task(observations, actions, **options):
    space = spaces.Box(-10, 10, (len(observations),))

    def observe(rng, time):
        return rng.integers(-5, 6, len(observations))

    return relift.make_task(
        lambda: Scripted(observe, space, len(actions)),
        observations=observations,
        actions=actions,
        **options,
    )


def facts_task(draw, actions, **options):
    return relift.make_task(
        lambda: Scripted(lambda rng, time: draw(rng), actions=len(actions)),
        observations=lambda facts: facts,
        actions=actions,
        **options,
    )


def worth_serving(observation):
    queues, jams = np.split(observation, 2)
    return queues - 100 * jams


def first_states(task, count=20):
    return task.start(np.arange(count)).states(np.arange(count))


def answers(task, states, text):
    """For each state, the set of values that satisfy a conjunction's variables."""
    goal = read_term(text)
    query = Query(task.vocabulary.background, conjuncts(goal), outputs=variables(goal))
    found = query.solutions(states)
    sets = [set() for _ in range(len(states))]
    for state, row in zip(found.states, found.values, strict=True):
        sets[state].add(tuple(map(decode, row)))
    return sets


def modes(task):
    return {str(mode) for mode in (*task.vocabulary.modes, *task.vocabulary.schemas)}


NAMES, PICKS = ["v(o0)", "v(o1)", "v(o2)"], ["pick(o0)", "pick(o1)", "pick(o2)"]
HIGHEST = parse_knowledge(
    "relift(format(1), kind(mln_policy)).\n1 : bestAction(pick(X)) :- highest_v(X).", "highest.pl"
)


class Pick(gymnasium.Env):
    """Ten times, pick the largest of three numbers."""

    observation_space, action_space = spaces.Box(0, 1, (3,), np.float64), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.values = 0, self.draw()
        return self.show(), {}

    def step(self, action):
        reward = self.pay(action)
        self.time, self.values = self.time + 1, self.draw()
        return self.show(), reward, self.time == 10, False, {}

    def draw(self):
        return self.np_random.random(3)

    def show(self):
        return self.values

    def pay(self, action):
        return float(action == self.values.argmax())


class Masked(Pick):
    """The largest is forbidden."""

    def action_masks(self):
        return np.arange(3) != self.values.argmax()

    def pay(self, action):
        return -100.0 if action == self.values.argmax() else self.values[action]


def pick_task(make_env, observations=NAMES, **options):
    return relift.make_task(make_env, observations=observations, actions=PICKS, **options)


class Repairs(gymnasium.Env):
    """Five times, repair any machines. That earns 1 for a broken one, and costs 1 for another."""

    def __init__(self, size=3):
        self.observation_space = self.action_space = spaces.MultiBinary(size)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.draw(), {}

    def step(self, action):
        reward = float(np.dot(action, 2 * self.broken - 1))
        self.time += 1
        return self.draw(), reward, self.time == 5, False, {}

    def draw(self):
        self.broken = self.np_random.integers(2, size=self.observation_space.n, dtype=np.int8)
        return self.broken


def broken_facts(observation):
    return [("broken", f"m{n + 1}") for n in np.flatnonzero(observation)]


def repairs(size=3, as_facts=False, make_env=Repairs, **options):
    return relift.make_task(
        lambda: make_env(size),
        observations=broken_facts if as_facts else relift.ObjectTable("m", ["broken"]),
        actions=relift.ObjectTable("m", ["skip", "repair"]),
        **options,
    )


def policy_of(*rules):
    return parse_knowledge("\n".join(["relift(format(1), kind(mln_policy)).", *rules]), "rules.pl")
