"""The placement model: how likely a developer is to put a comment above a statement."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, batched, chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glossator.annotate.placement_features import StatementFeatures

WEIGHTS_PATH = Path(__file__).with_name("placer.npz")
#: The number of statements scored at once, which bounds the memory for a very long method.
_BATCH_SIZE = 1024


@dataclass(frozen=True)
class PlacementModel:
    """Boosted trees over a statement's measures, plus a weight for each of its words.

    Every tree is complete and has a row in each array. Its nodes are numbered level by level: node
    `n` leads to `2n + 1`, or to `2n + 2` if its measure is above its limit.
    The field names are the array names in `placer.npz`.
    """

    measures: NDArray[np.uint8]
    limits: NDArray[np.int32]
    leaves: NDArray[np.float32]
    words: NDArray[np.float16]
    #: A statement with at least this score starts a snippet.
    threshold: float

    def compute_scores(self, statements: Iterable[StatementFeatures]) -> Iterator[float]:
        """Yields each statement's log-odds of a comment, relative to its project's base rate."""
        for batch in batched(statements, _BATCH_SIZE, strict=False):
            measures, words = zip(*batch, strict=True)
            offsets = [0, *accumulate(map(len, words[:-1]))]
            weights = self.words[list(chain.from_iterable(words))].astype(np.float32)
            total = self._evaluate_trees(np.array(measures)) + np.add.reduceat(weights, offsets)
            yield from total.tolist()

    def save(self, path: Path) -> None:
        """Writes the arrays to `path`, without pickle."""
        np.savez_compressed(path, **vars(self))

    def _evaluate_trees(self, statements: NDArray[np.int64]) -> NDArray[np.float32]:
        tree_count, split_count = self.measures.shape
        rows, trees = np.arange(len(statements))[:, None], np.arange(tree_count)
        nodes = np.zeros((len(statements), tree_count), np.intp)
        for _ in range(split_count.bit_length()):
            is_above = statements[rows, self.measures[trees, nodes]] > self.limits[trees, nodes]
            nodes = 2 * nodes + 1 + is_above
        total: NDArray[np.float32] = self.leaves[trees, nodes - split_count].sum(1)
        return total


@cache
def load_placement_model() -> PlacementModel:
    """Loads the bundled placement model, which is used with every model directory."""
    with np.load(WEIGHTS_PATH) as arrays:
        return PlacementModel(**{**arrays, "threshold": float(arrays["threshold"])})
