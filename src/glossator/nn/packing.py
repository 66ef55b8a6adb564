"""Variable-length sequences that are concatenated without padding. N is their total length."""

from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.varlen import varlen_attn

#: The head widths that Flash Attention supports.
_FLASH_HEAD_WIDTHS = range(8, 257, 8)


class Sequences:
    """The boundaries of concatenated sequences."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths: list[int] = lengths.tolist()
        self.offsets = lengths.new_tensor([0, *accumulate(self.lengths)], dtype=torch.int32)


class Packing:
    """Converts between padded [B, S, ...] and packed [1, N, ...] tensors."""

    def __init__(self, is_token: Tensor) -> None:
        """`is_token` [B, S] is false at padding."""
        self.sequences = Sequences(is_token.sum(1))
        self._shape, self._indices = is_token.shape, is_token.flatten().nonzero()[:, 0]

    def pack(self, padded: Tensor) -> Tensor:
        """Removes the padding."""
        return padded.flatten(0, 1).index_select(0, self._indices)[None]

    def unpack(self, packed: Tensor) -> Tensor:
        """Pads with zeros."""
        rows = packed.new_zeros(self._shape.numel(), *packed.shape[2:])
        return torch.unflatten(rows.index_copy_(0, self._indices, packed[0]), 0, self._shape)


class PackedMask(NamedTuple):
    """Restricts each sequence of `queries` to the sequence of `keys` with the same index."""

    queries: Sequences
    keys: Sequences
    is_causal: bool = False


def attend_packed(queries: Tensor, keys: Tensor, values: Tensor, mask: PackedMask) -> Tensor:
    """Returns the attention output. All are [1, H, N, D / H], and `queries` are already scaled."""
    has_flash_dtype = queries.is_cuda and queries.dtype == torch.bfloat16
    if has_flash_dtype and queries.shape[-1] in _FLASH_HEAD_WIDTHS:
        return attend_with_flash(queries, keys, values, mask)
    sequences = zip(
        torch.split(queries, mask.queries.lengths, 2),
        torch.split(keys, mask.keys.lengths, 2),
        torch.split(values, mask.keys.lengths, 2),
        strict=True,
    )
    outputs = [
        functional.scaled_dot_product_attention(*sequence, is_causal=mask.is_causal, scale=1.0)
        for sequence in sequences
    ]
    return torch.cat(outputs, 2)


def attend_with_flash(queries: Tensor, keys: Tensor, values: Tensor, mask: PackedMask) -> Tensor:
    """Computes `attend_packed` in one CUDA kernel."""
    queries, keys, values = (x[0].transpose(0, 1).contiguous() for x in (queries, keys, values))
    # The default backend, cuDNN, builds a plan for each shape, and every batch has a new shape.
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        output = varlen_attn(
            queries,
            keys,
            values,
            mask.queries.offsets,
            mask.keys.offsets,
            max(mask.queries.lengths),
            max(mask.keys.lengths),
            scale=1.0,
            window_size=(-1, 0 if mask.is_causal else -1),
        )
    assert isinstance(output, Tensor)
    return output.transpose(0, 1)[None]
