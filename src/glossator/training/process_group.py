"""The processes of one run: a single process, or those that `torchrun` started."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed

from glossator.errors import GlossatorError
from glossator.training.dataset import Batch

#: The other processes wait while the main process encodes the corpus, which can be very large.
_TIMEOUT = timedelta(days=1)
#: The maximum target tokens in one forward pass. Their logits determine the peak memory.
_MAX_CPU_TARGET_COUNT, _MAX_GPU_TARGET_COUNT = 1600, 200_000


@dataclass(frozen=True)
class ProcessGroup:
    """All processes have the same weights and batches. Only rank 0 writes files and reports."""

    device: torch.device
    rank: int = 0
    world_size: int = 1

    def split_batches(
        self, batches: Sequence[Batch], max_input_count: float = math.inf
    ) -> list[Batch]:
        """Returns this process's part of `batches`. All parts have about equal token counts.

        Each result is one forward pass, of about `max_input_count` input tokens at most.
        """
        sizes = [len(batch[0]) for batch in batches]
        costs = np.repeat([sum(field.shape[1] for field in batch) for batch in batches], sizes)
        ranks = (costs.cumsum() - costs // 2 - 1) * self.world_size // costs.sum()
        local_masks = np.split(ranks == self.rank, np.cumsum(sizes)[:-1])
        return [
            [field[rows] for field in batch]
            for batch, is_local in zip(batches, local_masks, strict=True)
            for rows in self._split_rows(np.flatnonzero(is_local), batch, max_input_count)
        ]

    def _split_rows(
        self, rows: NDArray[np.intp], batch: Batch, max_input_count: float
    ) -> list[NDArray[np.intp]]:
        *input_counts, target_count = (len(rows) * field.shape[1] for field in batch)
        limit = _MAX_CPU_TARGET_COUNT if self.device.type == "cpu" else _MAX_GPU_TARGET_COUNT
        load = max(target_count / limit, sum(input_counts) / max_input_count)
        pass_count = min(math.ceil(load), len(rows))
        return np.array_split(rows, pass_count) if pass_count else []

    def all_reduce_sum(self, value: Tensor) -> Tensor:
        """Returns the sum of `value` over all processes."""
        if self.world_size > 1:
            distributed.all_reduce(value)
        return value

    def broadcast_value(self, value: float) -> float:
        """Returns the `value` of the main process; the other processes block until it arrives."""
        if self.world_size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(tensor, 0)
        return float(tensor)

    @contextmanager
    def run_on_main_process(self) -> Iterator[None]:
        """Broadcasts whether the block succeeded, so that only this process reports its error."""
        try:
            yield
        except Exception:
            self.broadcast_value(False)
            raise
        self.broadcast_value(True)

    def wait_for_main_process(self) -> bool:
        """Waits for the block of `run_on_main_process`, and returns whether it succeeded."""
        return bool(self.broadcast_value(False))

    def map_sharded(self, function: Callable[[Tensor], Tensor], stack: Tensor) -> Tensor:
        """Applies `function` in place to `stack`, of which each process computes one shard."""
        shards = stack.tensor_split(min(self.world_size, len(stack)))
        if self.rank < len(shards):
            shards[self.rank].copy_(function(shards[self.rank]))
        for rank, shard in enumerate(shards if self.world_size > 1 else ()):
            distributed.broadcast(shard, rank)
        return stack


@contextmanager
def init_process_group(device: torch.device) -> Iterator[ProcessGroup]:
    """Joins the processes that `torchrun` started, or yields a group of one."""
    if not distributed.is_torchelastic_launched():
        yield ProcessGroup(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        if device.index >= (device_count := torch.cuda.device_count()):
            raise GlossatorError(f"--nproc-per-node exceeds the {device_count} CUDA devices")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_TIMEOUT)
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    except RuntimeError as error:
        # Gloo raises plain `RuntimeError`.
        if isinstance(error, distributed.DistError) or "gloo/transport" in str(error):
            raise GlossatorError(
                "another training process stopped; run the same command to resume"
            ) from error
        raise
    finally:
        distributed.destroy_process_group()
