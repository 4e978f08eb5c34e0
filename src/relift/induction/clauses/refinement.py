"""The search among the subsets of one bottom clause, from general to specific, as Aleph does it."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.induction.clauses.coverage import (
    LITERAL,
    OUTPUTS,
    SEED_LEVEL,
    SIGN,
    THRESHOLD,
    Bits,
    Bottom,
    Cache,
    Prover,
    count_bits,
    fill_entry,
    find_entry,
    lowest_bit,
)
from relift.induction.clauses.frontier import (
    BODY,
    BOUND,
    FRESH,
    LENGTH,
    NEGATIVES,
    ONLY_FRESH,
    POSITIVES,
    PRIORITY,
    SCORE,
    Aim,
    SearchTree,
    compete,
    is_new,
    keep,
    offer,
    pop,
    push,
    score,
)
from relift.jit import inner_kernel, lean_kernel

PARENT, NEXT_LITERAL, NODE, WAITING, TESTED, EXPANDED = range(6)
FINISHED, PAUSED, TO_JUDGE = range(3)
PAUSE_EVERY = 1024
"""A search returns to Python after so many clauses, so that Ctrl-C is heard."""


class TrainingSet(NamedTuple):
    """The examples that one search counts."""

    sides: Bits
    """A bitset of the POSITIVES, and one of the NEGATIVES."""
    weights: Floats
    """Empty if each example counts once."""


class Scratch(NamedTuple):
    components: Ints
    """For each variable, a mask of the steps in its component. 0 until a step introduces it."""
    wanted: Bits
    histogram: Floats
    """The weight of the POSITIVES and NEGATIVES that pass each number of thresholds."""
    cursor: Ints
    """Where the search stands: the PARENT in hand, its NEXT_LITERAL, the row of the next NODE, and
    how many clauses are WAITING, TESTED and EXPANDED."""
    recursive: Bools
    """Which literals call the target, so that only a referee can prove them. It may be empty."""


@lean_kernel
def refine(
    cache: Cache,
    prover: Prover,
    bottom: Bottom,
    sample: TrainingSet,
    aim: Aim,
    tree: SearchTree,
    scratch: Scratch,
    draws: Floats,
) -> int:
    """Search on from the cursor, and leave the winners in the tree. Call it until it is FINISHED.

    After TO_JUDGE, the cursor's NODE is dropped unless `admit` is called. `draws` are uniform
    numbers that make the search random. It is not if there are none.
    """
    heads, cursor = prover.heads.shape[1], scratch.cursor
    if not aim.bins and not cursor[TESTED]:
        compete(tree, aim, cursor[PARENT], cache.levels, -1)
    while cursor[PARENT] >= 0:
        parent = cursor[PARENT]
        _find_components(bottom, tree, parent, heads, scratch.components)
        for literal in range(cursor[NEXT_LITERAL], len(bottom.literals)):
            if cursor[TESTED] == aim.nodes:
                return FINISHED
            node = cursor[NODE]
            component = _attach(bottom, tree, parent, node, literal, heads, scratch.components)
            if not component or not (bottom.literals[literal, SIGN] or is_new(tree, node)):
                continue
            cursor[TESTED], cursor[NEXT_LITERAL] = cursor[TESTED] + 1, literal + 1
            if len(scratch.recursive) and _is_recursive(tree, node, scratch.recursive):
                return TO_JUDGE
            entry = find_entry(cache, prover, bottom, tree.steps[node], component)
            if _count(cache, prover, bottom, sample, aim, tree, scratch, node, component, entry):
                if aim.is_refereed:
                    return TO_JUDGE
                _judge(cache, bottom, sample, aim, tree, scratch, node, entry)
                if _is_worth_refining(bottom, aim, tree, parent, node):
                    _enqueue(tree, aim, cursor)
            if not cursor[TESTED] % PAUSE_EVERY:
                return PAUSED
        draw = draws[cursor[EXPANDED] % len(draws)] if len(draws) else 1.0
        cursor[PARENT], cursor[WAITING] = pop(tree, aim, cursor[WAITING], draw)
        cursor[NEXT_LITERAL], cursor[EXPANDED] = 0, cursor[EXPANDED] + 1
    return FINISHED


@lean_kernel
def admit(
    cache: Cache, bottom: Bottom, aim: Aim, tree: SearchTree, cursor: Ints, may_win: bool
) -> None:
    """Take in the node that a referee has scored. One that may not win is only there to refine."""
    node = cursor[NODE]
    if may_win:
        compete(tree, aim, node, cache.levels, -1)
        if _is_worth_refining(bottom, aim, tree, cursor[PARENT], node):
            _enqueue(tree, aim, cursor)
    elif tree.nodes[node, LENGTH] < tree.steps.shape[1]:
        tree.values[node, PRIORITY] = tree.values[node, SCORE]
        _enqueue(tree, aim, cursor)


@inner_kernel
def _enqueue(tree: SearchTree, aim: Aim, cursor: Ints) -> None:
    push(tree, cursor[WAITING], cursor[NODE], aim.breadth_first)
    cursor[NODE], cursor[WAITING] = cursor[NODE] + 1, cursor[WAITING] + 1


@inner_kernel
def _is_recursive(tree: SearchTree, node: int, recursive: Bools) -> bool:
    found = False
    for step in range(tree.nodes[node, LENGTH]):
        found |= recursive[tree.steps[node, step, LITERAL]]
    return found


@inner_kernel
def _find_components(
    bottom: Bottom, tree: SearchTree, node: int, heads: int, components: Ints
) -> None:
    for variable in range(len(components)):
        components[variable] = 0
    for step in range(tree.nodes[node, LENGTH]):
        joined, literal = 1 << step, tree.steps[node, step, LITERAL]
        for variable in bottom.variables[literal]:
            if variable >= heads:
                components[variable] |= 1 << step
                joined |= components[variable]
        for earlier in range(step + 1):
            for variable in bottom.variables[tree.steps[node, earlier, LITERAL]]:
                if variable >= heads and components[variable] & joined:
                    components[variable] = joined


@inner_kernel
def _attach(
    bottom: Bottom,
    tree: SearchTree,
    parent: int,
    node: int,
    literal: int,
    heads: int,
    components: Ints,
) -> int:
    """Start a node as its parent and one more literal.

    Gives the mask of that literal's component, or 0 if the modes do not allow it here.
    """
    length, bound = tree.nodes[parent, LENGTH], tree.nodes[parent, BOUND]
    component, fresh, body = 1 << length, 0, 0
    for column in range(bottom.variables.shape[1]):
        variable = bottom.variables[literal, column]
        is_output = bottom.literals[literal, OUTPUTS] >> column & 1
        if variable >= heads:
            if not (is_output or components[variable]):
                return 0
            component, body = component | components[variable], 1
            fresh |= not components[variable]
        elif variable >= 0:
            if not (is_output or tree.nodes[parent, BOUND] >> variable & 1):
                return 0
            bound |= 1 << variable
    # A literal that only introduced variables must be followed by one that is about some.
    if tree.nodes[parent, FRESH] == ONLY_FRESH and not (fresh or component >> (length - 1) & 1):
        return 0
    for step in range(length):
        if tree.steps[parent, step, LITERAL] == literal:
            return 0
        for field in (LITERAL, THRESHOLD):
            tree.steps[node, step, field] = tree.steps[parent, step, field]
    tree.steps[node, length, LITERAL], tree.steps[node, length, THRESHOLD] = literal, 0
    tree.nodes[node, LENGTH], tree.nodes[node, BOUND] = length + 1, bound
    tree.nodes[node, FRESH], tree.nodes[node, BODY] = fresh, body
    for word in range(tree.covers.shape[1]):
        tree.covers[node, word] = tree.covers[parent, word]
    return component


@inner_kernel
def _count(
    cache: Cache,
    prover: Prover,
    bottom: Bottom,
    sample: TrainingSet,
    aim: Aim,
    tree: SearchTree,
    scratch: Scratch,
    node: int,
    component: int,
    entry: int,
) -> bool:
    """Narrow a node's cover, and weigh it. False as soon as the node is known to be of no use."""
    words, length, steps = tree.covers.shape[1], tree.nodes[node, LENGTH], tree.steps[node]
    is_function = bottom.literals[steps[length - 1, LITERAL], SIGN] != 0
    is_leaf = length == len(steps) and not is_function and not len(sample.weights)
    for side in range(2):
        enough, missing = aim.noise if is_leaf and side == NEGATIVES else np.inf, False
        for word in range(words):
            wanted = tree.covers[node, word] & sample.sides[side, word]
            enough -= count_bits(wanted & cache.words[entry + words + word])
            scratch.wanted[word] = wanted & ~cache.words[entry + word]
            missing |= scratch.wanted[word] != 0
        if missing and enough >= 0:
            fill_entry(cache, prover, bottom, steps, component, entry, scratch.wanted, enough)
        total = 0.0
        for word in range(words):
            tree.covers[node, word] &= cache.words[entry + words + word] | ~sample.sides[side, word]
            bits = tree.covers[node, word] & sample.sides[side, word]
            if not len(sample.weights) or is_function:
                total += count_bits(bits)
                continue
            while bits:
                total += sample.weights[64 * word + lowest_bit(bits)]
                bits &= bits - np.uint64(1)
        tree.values[node, side] = total
        if side == POSITIVES and not is_function:
            if total < aim.min_positives or not total:
                return False
            if aim.prunes and score(aim, total, 0.0, length) < tree.values[0, SCORE]:
                return False
    return True


@inner_kernel
def _judge(
    cache: Cache,
    bottom: Bottom,
    sample: TrainingSet,
    aim: Aim,
    tree: SearchTree,
    scratch: Scratch,
    node: int,
    entry: int,
) -> None:
    """Score a node and offer it to the winners. For a function, one sweep does so at every
    threshold that the seed passes, and leaves the node at the best."""
    last, levels = tree.nodes[node, LENGTH] - 1, 8 * (entry + 2 * tree.covers.shape[1])
    literal = tree.steps[node, last, LITERAL]
    if not bottom.literals[literal, SIGN]:
        offer(tree, aim, node, cache.levels, -1)
        return
    histogram = scratch.histogram
    for side in range(2):
        for level in range(histogram.shape[1]):
            histogram[side, level] = 0
        for word in range(tree.covers.shape[1]):
            bits = tree.covers[node, word] & sample.sides[side, word]
            while bits:
                example = np.uint64(64 * word + lowest_bit(bits))  # Unsigned indexes are faster.
                weight = sample.weights[example] if len(sample.weights) else 1.0
                histogram[side, cache.levels[np.uint64(levels) + example]] += weight
                bits &= bits - np.uint64(1)
        for level in range(histogram.shape[1] - 1, 0, -1):
            histogram[side, level - 1] += histogram[side, level]
    best, best_score = 0, -np.inf
    for threshold in range(bottom.literals[literal, SEED_LEVEL]):
        _set_threshold(tree, node, threshold, histogram)
        offer(tree, aim, node, cache.levels, levels)
        enough = tree.values[node, POSITIVES] >= aim.min_positives
        if enough and tree.values[node, SCORE] > best_score:
            best, best_score = threshold, tree.values[node, SCORE]
    _set_threshold(tree, node, best, histogram)
    tree.values[node, SCORE] = best_score
    keep(tree, node, node, cache.levels, levels)


@inner_kernel
def _set_threshold(tree: SearchTree, node: int, threshold: int, histogram: Floats) -> None:
    tree.steps[node, tree.nodes[node, LENGTH] - 1, THRESHOLD] = threshold
    for side in range(2):
        tree.values[node, side] = histogram[side, threshold + 1]


@inner_kernel
def _is_worth_refining(bottom: Bottom, aim: Aim, tree: SearchTree, parent: int, node: int) -> bool:
    """Whether a node should join the frontier. If so, it is given its PRIORITY."""
    length, values = tree.nodes[node, LENGTH], tree.values
    if length == tree.steps.shape[1] or values[node, SCORE] == -np.inf:
        return False
    if not values[node, NEGATIVES] and tree.nodes[node, BOUND] == aim.complete:
        return False
    if bottom.literals[tree.steps[node, length - 1, LITERAL], SIGN] and not is_new(tree, node):
        return False
    values[node, PRIORITY] = values[node, SCORE]
    for word in range(tree.covers.shape[1]):
        if tree.covers[node, word] != tree.covers[parent, word]:
            return True
    if tree.nodes[node, FRESH] and tree.nodes[node, BOUND] == tree.nodes[parent, BOUND]:
        # It gains nothing by itself, so a heuristic search looks past it at once.
        tree.nodes[node, FRESH] = ONLY_FRESH
        if tree.nodes[parent, FRESH] != ONLY_FRESH and not aim.breadth_first:
            values[node, PRIORITY] = np.inf
    return tree.nodes[node, BODY] or tree.nodes[node, BOUND] != tree.nodes[parent, BOUND]
