"""What SARSA has learned, apart from any task, and its file."""

from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.agents import archive
from relift.agents.sarsa.history import Snapshot
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.core.actions import Choices
from relift.core.listed import ListedTask
from relift.core.play import Episodes
from relift.core.source import Examples
from relift.errors import ReliftError
from relift.logic.reader import read_term
from relift.logic.states import States
from relift.logic.terms import Term
from relift.logic.writer import term_text

FILE = "sarsa.npz"
_NAMES = ("entries", "features", "actions")


class Learned(NamedTuple):
    entries: tuple[Term, ...]
    features: tuple[Term, ...]
    """The models' own, which any task with these entries can compute."""
    actions: tuple[Term, ...]
    snapshots: dict[int, Snapshot]

    def check_task(self, task: ListedTask) -> None:
        if (self.entries, self.actions) != (task.entries, task.actions):
            raise _other_task(task)

    def save(self, folder: Path) -> None:
        names = {part: list(map(term_text, getattr(self, part))) for part in _NAMES}
        snapshots = {str(at): _snapshot_tree(one) for at, one in self.snapshots.items()}
        archive.save_tree(folder / FILE, names | {"snapshots": snapshots})

    @classmethod
    def load(cls, folder: Path, task: ListedTask) -> "Learned":
        with archive.opened_tree(folder / FILE) as tree:
            tree = _from_format_1(tree, task) if "names" in tree else tree
            entries, features, actions = (tuple(map(read_term, tree[p].tolist())) for p in _NAMES)
            learned = cls(entries, features, actions, {})
            learned.check_task(task)
            for at, saved in tree.get("snapshots", {}).items():
                if saved["weights"].shape[:2] != (len(learned.actions), len(learned.features)):
                    raise ValueError("expected weights for each action and feature")
                learned.snapshots[int(at)] = _snapshot_from(saved, task)
        return learned


def _other_task(task: ListedTask) -> ReliftError:
    cause = f"this agent learned other features or actions than those of {task.name}"
    return ReliftError(f"{cause}; distil it, and use the knowledge")


def _snapshot_tree(snapshot: Snapshot) -> archive.Tree:
    model, examples, batches = snapshot
    episodes = Episodes.concatenate(batches)
    columns = {column.name: getattr(episodes, column.name) for column in fields(episodes)[:-1]}
    return {
        "thresholds": model.tiles.thresholds,
        "weights": model.weights,
        "offset": model.offset,
        "states": _states_tree(examples.states),
        "actions": examples.choices.actions,
        "targets": examples.values,
        "episodes": columns | {"states": _states_tree(episodes.states)},
    }


def _snapshot_from(tree: archive.Tree, task: ListedTask) -> Snapshot:
    states, played = _states_from(tree["states"], task), tree["episodes"]
    return Snapshot(
        TiledModels(Tiles(tree["thresholds"]), tree["weights"], tree["offset"]),
        Examples(states, Choices(np.arange(len(states)), tree["actions"]), tree["targets"]),
        (Episodes(**{**played, "states": _states_from(played["states"], task)}),),
    )


def _states_tree(states: States) -> archive.Tree:
    return {"values": states.values} | ({} if states.mask is None else {"mask": states.mask})


def _states_from(tree: archive.Tree, task: ListedTask) -> States:
    """An agent that was given no mask could take every action."""
    everything = np.ones((len(tree["values"]), len(task.actions)), np.bool_)
    return task.observe(tree["values"], tree.get("mask", everything))


def _from_format_1(tree: archive.Tree, task: ListedTask) -> archive.Tree:
    """Format 1 has one list of entries, differences and actions, and a mask after the values.

    It does not say which episodes succeeded: those count that ended with a positive reward.
    """
    names, entries, actions = tree["names"], len(task.entries), len(task.actions)
    for snapshot in tree.get("chunks", {}).values():
        played = snapshot["episodes"]
        played["succeeded"] = played["terminated"] & (played["rewards"] > 0)
        for states in (snapshot["states"], played["states"]):
            states["values"], mask = np.split(states["values"], [entries], axis=1)
            if mask.shape[1] == actions:
                states["mask"] = mask == 1
            elif mask.size:
                raise _other_task(task)
    parts = {"entries": names[:entries], "features": names[:-actions], "actions": names[-actions:]}
    return parts | {"snapshots": tree.get("chunks", {})}
