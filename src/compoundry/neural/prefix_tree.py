"""Token sequences packed into prefix trees, so that a causal model computes each distinct prefix once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from compoundry.utils.arrays import Array


class PrefixTree(NamedTuple):
    """The distinct prefixes of some sequences. A node is a prefix, and comes after its parent."""

    #: The last token of each node.
    tokens: Array
    #: The parent of each node, or -1 for a root.
    parents: Array
    #: The index of each sequence -> its nodes, one for each token.
    paths: dict[int, list[int]]

    def compute_ancestor_mask(self) -> Array:
        """Return the matrix in which row i marks node i and its ancestors."""
        mask = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                mask[node] |= mask[parent]
        return mask


def iter_prefix_trees(sequences: Sequence[Sequence[int]], node_count: int) -> Iterator[PrefixTree]:
    """Yield trees that hold each of `sequences` once. A tree is complete when it has `node_count` nodes or more."""
    nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> node
    paths: dict[int, list[int]] = {}
    # Sorting makes sequences with a common prefix adjacent.
    order = sorted(range(len(sequences)), key=lambda index: tuple(sequences[index]))
    for index in order:
        node, paths[index] = -1, []
        for token in sequences[index]:
            node = nodes.setdefault((node, token), len(nodes))
            paths[index].append(node)
        if len(nodes) >= node_count or index == order[-1]:
            parents, tokens = np.array(list(nodes)).T
            yield PrefixTree(tokens, parents, paths)
            nodes, paths = {}, {}
