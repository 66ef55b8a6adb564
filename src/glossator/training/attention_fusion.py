"""Exports attention as one ONNX Runtime operator instead of a dozen small ones."""

from collections.abc import Sequence

import torch
from torch import Tensor

from glossator.nn import Network
from glossator.nn.layers import Attention, KeysValues, Mask
from glossator.nn.packing import PackedMask
from glossator.presets.preset import Preset


class FusedAttention(Attention):
    """An export-only `Attention` that returns an empty tensor for the attention weights."""

    def forward(self, x: Tensor, source: KeysValues, mask: Mask) -> tuple[Tensor, Tensor]:
        [heads] = self._compute_heads(self.normalize_input(x), source, mask)
        return self.add_residual(x, self.out(heads)), torch.empty(0)

    def attend_to_self(
        self, x: Tensor, mask: Mask, past: KeysValues | None = None
    ) -> tuple[Tensor, KeysValues]:
        """Without `past`, the returned keys and values are not split into heads."""
        normalized = self.normalize_input(x)
        keys_values = self.key_value(normalized).chunk(2, dim=-1)
        heads, *present = self._compute_heads(normalized, keys_values, mask, past or ())
        keys, values = present or keys_values
        return self.add_residual(x, self.out(heads)), (keys, values)

    def _compute_heads(
        self,
        normalized: Tensor,
        source: Sequence[Tensor],
        mask: Mask,
        past: Sequence[Tensor] = (),
    ) -> Sequence[Tensor]:
        """Returns the concatenated heads, then each tensor of `past` extended by `source`."""
        assert not isinstance(mask, PackedMask)
        present_shapes = [
            (*cache.shape[:2], cache.shape[2] + normalized.shape[1], cache.shape[3])
            for cache in past
        ]
        return torch.onnx.ops.symbolic_multi_out(
            "com.microsoft::MultiHeadAttention",
            (self.query(normalized), *source, None, None, mask, *past),
            {"num_heads": self.head_count},
            dtypes=[normalized.dtype] * (1 + len(past)),
            shapes=[normalized.shape, *present_shapes],
            version=1,
        )


def fuse_attention(model: Network, preset: Preset) -> None:
    """Replaces the attention blocks of `model` in place; it can then only be exported.

    Without a copy gate nothing is fused, because the heat map needs the attention weights.
    """
    for name, module in list(model.named_modules()) if preset.has_copy_gate else ():
        if isinstance(module, Attention) and not module.relative:
            replace_attention(model, name, FusedAttention(preset))


def replace_attention(model: Network, name: str, replacement: Attention) -> None:
    """Replaces the submodule `name` of `model` with `replacement`, which takes over its weights."""
    for child_name, child in model.get_submodule(name).named_children():
        replacement.add_module(child_name, child)
    model.set_submodule(name, replacement)
