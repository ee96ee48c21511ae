import numpy as np
import pytest

from compoundry.neural.prefix_tree import iter_prefix_trees


@pytest.mark.parametrize("node_count", [1, 10, 10_000])
@pytest.mark.parametrize("seed", range(3))
def test_trees_hold_each_sequence_and_each_distinct_prefix_once(seed, node_count):
    generator = np.random.default_rng(seed)
    sequences = [generator.integers(0, 3, generator.integers(1, 6)).tolist() for _ in range(50)]
    trees = list(iter_prefix_trees(sequences, node_count))
    assert sorted(index for tree in trees for index in tree.paths) == list(range(len(sequences)))
    for tree in trees:
        mask, prefixes = tree.compute_ancestor_mask(), set()
        for index, path in tree.paths.items():
            for length, node in enumerate(path, start=1):
                assert tree.tokens[mask[node]].tolist() == sequences[index][:length]
                prefixes.add(tuple(sequences[index][:length]))
        assert len(tree.tokens) == len(prefixes) < node_count + 5
