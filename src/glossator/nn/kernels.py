"""Training operations that are several times faster on a CPU than their PyTorch equivalents."""

from typing import Any

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Splits each random 64-bit integer into four, because random generation dominates the cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and 0 < self.p < 1):
            return super().forward(x)
        bits = x.new_empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
        # The float comparison is vectorized. Its threshold is 0, so rounding cannot change it.
        keep_mask = draws.float().sub_(2**16 * self.p - 2**15).to(x.dtype).gt_(0)
        return x * keep_mask.div_(1 - self.p)


def compute_target_probabilities(states: Tensor, embeddings: Tensor, target_ids: Tensor) -> Tensor:
    """Returns the softmax of `states` [N, D] over `embeddings` [V, D], at `target_ids` [N]."""
    probabilities: Tensor = _TargetProbabilities.apply(states, embeddings, target_ids)
    return probabilities


class _TargetProbabilities(torch.autograd.Function):
    """Reuses the [N, V] softmax as its gradient; autograd allocates four more such tensors."""

    @staticmethod
    def forward(context: Any, states: Tensor, embeddings: Tensor, target_ids: Tensor) -> Tensor:
        errors = (states @ embeddings.T).softmax(-1)
        rows = torch.arange(len(target_ids), device=target_ids.device)
        probabilities = errors[rows, target_ids]
        errors[rows, target_ids] = probabilities - 1
        context.save_for_backward(states, embeddings, probabilities, errors)
        return probabilities.float()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        states, embeddings, probabilities, errors = context.saved_tensors
        weights = (-gradient * probabilities).to(states.dtype)[:, None]
        return errors @ embeddings * weights, errors.T @ (states * weights), None
