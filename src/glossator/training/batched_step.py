"""The exported decoder step of a subword transformer, which decodes many sites in one call.

A step for one site spends most of its time reading the weights, so a batch shares that cost. The
result of a row is bit-identical in any batch: each row has its own activation scale and cache,
and attention to the code runs separately for each site. R is the number of rows of all sites, and
S the number of tokens of all sites.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from glossator.nn.incremental_decoding import TOP_TOKEN_COUNT, ExampleInput
from glossator.nn.layers import DecoderLayer, KeysValues, Mask
from glossator.nn.transformer import Memory, Transformer
from glossator.presets.preset import Preset
from glossator.training.attention_fusion import FusedAttention, replace_attention
from glossator.training.site_loops import attend_per_site, compute_copy_weights

#: The sizes of the example inputs. They are distinct, so the exporter equates no two axes.
_EXAMPLE_SITE_COUNT, _EXAMPLE_PARENT_COUNT, _EXAMPLE_STEP_COUNT, _EXAMPLE_MAX_LENGTH = 2, 5, 7, 13


class _SiteAttention(FusedAttention):
    """Cross-attention whose `mask` argument is the `spans` of its stream."""

    def forward(self, x: Tensor, source: KeysValues, mask: Mask) -> tuple[Tensor, Tensor]:
        assert isinstance(mask, Tensor)
        queries = self.query(self.normalize_input(x)).view(1, x.shape[0], -1)
        heads = attend_per_site(mask, queries, *source, self.head_count)
        return self.add_residual(x, self.out(heads.view_as(x))), torch.empty(0)


class BatchedTransformerStep(nn.Module):
    """An export-only `TransformerStep` for the concatenated outputs of several `EncoderGraph`s.

    `spans` [streams, sites, 4] locates each site's rows and tokens. `copy_ids` [R, longest code
    stream] is zero-padded, as is the returned attention. The state has one entry for each row.
    """

    def __init__(self, model: Transformer, preset: Preset) -> None:
        """Takes a quantized `model` with fused attention, and modifies it."""
        super().__init__()
        self.model, self.preset = model, preset
        self.state_size = 1 + 2 * preset.decoder_layers
        for name, layer in list(model.named_modules()):
            for index in range(len(layer.sources)) if isinstance(layer, DecoderLayer) else ():
                replace_attention(model, f"{name}.sources.{index}", _SiteAttention(preset))

    def build_example_inputs(self, encoded: Sequence[Tensor], row_count: int) -> list[ExampleInput]:
        """Returns the inputs that follow `prompts`, from the outputs of `EncoderGraph`."""
        _, *memory = encoded[: -self.state_size]
        _, *past = encoded[-self.state_size :]
        parent_count, step_count = _EXAMPLE_PARENT_COUNT, _EXAMPLE_STEP_COUNT
        return [
            (torch.ones(len(self.preset.streams), _EXAMPLE_SITE_COUNT, 4, dtype=torch.long), (1,)),
            (torch.ones(row_count, _EXAMPLE_MAX_LENGTH, dtype=torch.long), (0, 1)),
            *((tensor, (tensor.ndim - 2,)) for tensor in memory),
            (torch.ones(parent_count, step_count, dtype=torch.bool), (0, 1)),
            *((tensor.repeat(parent_count, 1, step_count, 1), (0, 2)) for tensor in past),
        ]

    def forward(
        self,
        token_ids: Tensor,
        parents: Tensor,
        prompts: Tensor,
        spans: Tensor,
        copy_ids: Tensor,
        copy_keys: Tensor,
        *sources_and_state: Tensor,
    ) -> tuple[Tensor, ...]:
        inputs, layers = iter(sources_and_state), range(self.preset.decoder_layers)
        sources = [[(next(inputs), next(inputs)) for _ in self.preset.streams] for _ in layers]
        state = (tensor.index_select(0, parents) for tensor in inputs)
        history = next(state)
        past = [(next(state), next(state)) for _ in layers]

        positions = history.sum(1, keepdim=True)
        history = torch.cat([history, torch.ones_like(positions, dtype=torch.bool)], 1)
        states, present, _ = self.model.decode(
            Memory(sources, [spans[index] for index in range(len(self.preset.streams))], None),
            token_ids[:, None],
            positions,
            prompts[:, None],
            history[:, None, None],
            past,
        )
        probabilities, attention = self._mix_copy_distribution(
            states[:, 0], spans[0], copy_ids, copy_keys[0]
        )
        top_probabilities, top_ids = probabilities.topk(TOP_TOKEN_COUNT)
        cache = (tensor for keys_values in present for tensor in keys_values)
        return top_probabilities.log(), top_ids, attention, history, *cache

    def _mix_copy_distribution(
        self, states: Tensor, spans: Tensor, copy_ids: Tensor, copy_keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the pointer-generator probabilities [R, V] and the copy attention."""
        queries = self.model.copy_query(states) / self.model.scale
        attention = compute_copy_weights(spans, queries, copy_keys, copy_ids)
        logit = (states * self.model.copy_gate).sum(-1, keepdim=True)
        # A sigmoid's rounding can depend on the element's SIMD lane; a softmax runs row by row.
        gates = torch.cat([logit, torch.zeros_like(logit)], 1).softmax(-1)
        generated = self.model.pieces.project(states).softmax(-1) * gates[:, 1:]
        return generated.scatter_add(1, copy_ids, attention * gates[:, :1]), attention
