import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, shortest_path

from relift.graphs import linked_groups, reachable
from relift.segments import Segments

SETS = st.lists(st.sets(st.integers(0, 7), max_size=3), min_size=8, max_size=8)


@given(SETS)
def test_reachable_nodes_come_once_and_nearest_first(successors):
    edges = np.array([[node in own for node in range(8)] for own in successors])
    steps = shortest_path(edges, unweighted=True, indices=0)
    found = reachable([0, 0], successors.__getitem__)
    assert sorted(found) == np.flatnonzero(np.isfinite(steps)).tolist()
    assert steps[found].tolist() == sorted(steps[found])


@given(SETS)
def test_linked_groups_are_the_connected_components(items):
    count, labels = connected_components(np.array([[bool(a & b) for a in items] for b in items]))
    expected = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    assert sorted(linked_groups(items)) == sorted(expected)


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-9, 9))))
def test_segments_agree_with_a_loop(rows):
    labels, values = np.array(sorted(rows, key=lambda row: row[0]), np.int64).reshape(-1, 2).T
    segments, own = Segments(labels), [values[labels == label] for label in labels]
    assert segments.total(values).tolist() == list(map(sum, own))
    assert segments.greatest(values).tolist() == list(map(max, own))
    assert segments.least(values).tolist() == list(map(min, own))
