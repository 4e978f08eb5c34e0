"""The sequence of actions that best tells won games from lost ones: a macro's structure."""

import numpy as np

from relift.arrays import Bools, Floats
from relift.core.actions import Choices
from relift.core.cases import cases_of, matching
from relift.core.play import Episodes
from relift.core.task import Task
from relift.logic.terms import Term, Var, key_of, make

USUAL = 0.25
"""A schema that more than this share of won games use gets a node, however little it adds to F.

A plan that repeats many times in a game covers little of it, and yet needs all its steps.
"""


def won_games(scores: Floats) -> Bools:
    """Those above the mean, which serves any rewards. If all scored alike, all were won."""
    return scores > scores.mean() if np.ptp(scores) else np.ones(len(scores), np.bool_)


def best_plan(task: Task, episodes: Episodes, nodes: int, min_gain: float) -> list[Term]:
    """Grow a plan by the node, at the place, that raises its F score most.

    A plan covers a game by the share of its moves that the nodes can take in their order, where
    an action that repeats is one move. Won games are the positives, and lost ones the negatives.
    """
    moves, won = _moves(task, episodes), won_games(episodes.scores)
    lengths = np.any(list(moves.values()), axis=0).sum(axis=1)

    def f_score(plan: list[Term]) -> float:
        covered = _explained([moves[pattern] for pattern in plan]) / lengths
        return 2 * covered[won].sum() / (won.sum() + covered.sum())

    def best_insertion(patterns: list[Term]) -> tuple[float, list[Term]]:
        longer = [[*plan[:i], new, *plan[i:]] for new in patterns for i in range(len(plan) + 1)]
        return max(((f_score(each), each) for each in longer), key=lambda pair: pair[0])

    usual = [pattern for pattern, fits in moves.items() if fits[won].any(axis=1).mean() > USUAL]
    plan: list[Term] = []
    best = -np.inf
    while len(plan) < nodes:
        score, longer = best_insertion(list(moves))
        if score < best + min_gain:
            if not (missing := [new for new in usual if key_of(new) not in map(key_of, plan)]):
                break
            score, longer = best_insertion(missing)
        best, plan = score, longer
    return plan


def _moves(task: Task, episodes: Episodes) -> dict[Term, Bools]:
    """For each case and then each whole schema, which moves (columns) of each game (rows) fit."""
    repeats = (np.roll(episodes.actions, 1, axis=0) == episodes.actions).all(axis=1)
    repeats &= np.diff(episodes.episode, prepend=-1) == 0
    moves = Choices(episodes.episode, episodes.actions).rows(~repeats)
    turns = np.arange(len(moves.states)) - np.searchsorted(moves.states, moves.states)
    cases = cases_of(task, moves)
    schemas = [
        make(case.schema.name, *(Var(f"Any{i}") for i in range(len(case.schema.places))))
        for case in cases
    ]
    fits = {}
    for pattern in dict.fromkeys([*(case.action for case in cases), *schemas]):
        places = matching(pattern, moves)
        fits[pattern] = np.zeros((len(episodes), turns.max() + 1), np.bool_)
        fits[pattern][moves.states[places], turns[places]] = True
    return fits


def _explained(nodes: list[Bools]) -> Floats:
    """The most moves of each game that fit their node, when each node takes one stretch of them."""
    best = np.zeros((len(nodes[0]), nodes[0].shape[1] + 1))
    for fits in nodes:
        so_far = np.cumsum(np.insert(fits, 0, False, axis=1), axis=1)
        best = so_far + np.maximum.accumulate(best - so_far, axis=1)
    return best[:, -1]
