"""A network as the two modules that are exported as graphs: the encoder, and one decoder step.

Both take and return flat tuples of tensors, for one site. R is the number of rows (the hypotheses
being extended), and N the number of tokens decoded so far in all rows together.

A step returns each row's next-token distribution, its attention, and the new state. With
`units=pieces` the distribution is the top log-probabilities and their token ids. With `units=words`
it is the probability of every word, because retrieval interpolates whole distributions.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from glossator.nn import Network
from glossator.nn.recurrent import EncodedStream, RecurrentNetwork
from glossator.nn.transformer import Memory, Transformer
from glossator.presets.preset import Preset

#: With `units=pieces`, the number of next tokens that a step returns for each row.
TOP_TOKEN_COUNT = 8
#: A tensor to trace a graph with, and its dynamic axes.
ExampleInput = tuple[Tensor, tuple[int, ...]]


class EncoderGraph(nn.Module):
    """Maps a site's streams to the constant inputs of every step, then the initial state."""

    def __init__(self, model: Network) -> None:
        super().__init__()
        self.model = model

    def forward(self, *streams: Tensor) -> tuple[Tensor, ...]:
        batch = [rows[None] for rows in streams]
        if isinstance(self.model, RecurrentNetwork):
            encoded, state = self.model.encode(batch, is_padded=False)
            return *(tensor for source in encoded for tensor in source[:2]), state
        memory = self.model.encode(batch, is_padded=False)
        sources = [tensor for layer in memory.sources for stream in layer for tensor in stream]
        # The cache starts with one masked entry, because a graph's tensors cannot be empty.
        past = [torch.zeros_like(sources[0][:, :, :1]) for _ in range(2 * len(memory.sources))]
        history = torch.zeros(1, 1, dtype=torch.bool)
        copy_keys = [] if memory.copy_keys is None else [memory.copy_keys]
        return self.model.get_copy_ids(streams[0]), *copy_keys, *sources, history, *past


class TransformerStep(nn.Module):
    """Extends each row of a transformer's beam by one token.

    The key-value cache is append-only. `history` [R, N] marks the entries that belong to each row,
    so reordering the beam copies no key or value.
    """

    def __init__(self, model: Transformer, preset: Preset) -> None:
        super().__init__()
        self.model, self.preset = model, preset
        #: The number of trailing outputs of `EncoderGraph` that are state.
        self.state_size = 1 + 2 * preset.decoder_layers

    def build_example_inputs(self, encoded: Sequence[Tensor]) -> list[ExampleInput]:
        """Returns `encoded`, the outputs of `EncoderGraph`, with a state of several steps."""
        copy_ids, *memory = encoded[: -self.state_size]
        _, *past = encoded[-self.state_size :]
        return [
            (copy_ids, (0,)),
            *((tensor, (tensor.ndim - 2,)) for tensor in memory),
            (torch.ones(5, 7, dtype=torch.bool), (0, 1)),
            *((tensor.repeat(1, 1, 7, 1), (2,)) for tensor in past),
        ]

    def forward(
        self, token_ids: Tensor, parents: Tensor, prompts: Tensor, *memory_and_state: Tensor
    ) -> tuple[Tensor, ...]:
        inputs, preset = iter(memory_and_state), self.preset
        copy_ids, copy_keys = next(inputs), next(inputs) if preset.has_copy_gate else None
        sources = [
            [(next(inputs), next(inputs)) for _ in preset.streams]
            for _ in range(preset.decoder_layers)
        ]
        memory = Memory(sources, [None] * len(preset.streams), copy_keys)
        history = next(inputs).index_select(0, parents)
        past = [(next(inputs), next(inputs)) for _ in range(preset.decoder_layers)]

        positions = history.sum(1)
        rows = torch.arange(token_ids.shape[0])
        history = torch.cat([history, rows[:, None] == rows], 1)
        is_visible = history[None, None]
        states, present, head_weights = self.model.decode(
            memory, token_ids[None], positions[None], prompts[None], is_visible, past
        )
        if preset.has_copy_gate:
            probabilities, attention = self._mix_copy_distribution(memory, states, copy_ids)
        else:
            probabilities = self.model.pieces.project(states[0]).softmax(-1)
            attention = self._unpool_attention(head_weights[0].mean(0), copy_ids)
        cache = (tensor for keys_values in present for tensor in keys_values)
        if preset.units == "words":
            return probabilities, attention, history, *cache
        top_probabilities, top_ids = probabilities.topk(TOP_TOKEN_COUNT)
        return top_probabilities.log(), top_ids, attention, history, *cache

    def _mix_copy_distribution(
        self, memory: Memory, states: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the pointer-generator probabilities [R, V] and the copy attention [R, S]."""
        gate, attention = (
            tensor[0] for tensor in self.model.compute_copy_attention(memory, states)
        )
        generated = self.model.pieces.project(states[0]).softmax(-1) * (1 - gate)
        if self.preset.units == "words":
            generated = functional.pad(generated, (0, self.preset.code_tokens))
        return generated.scatter_add(1, copy_ids.expand_as(attention), attention * gate), attention

    def _unpool_attention(self, attention: Tensor, copy_ids: Tensor) -> Tensor:
        """Distributes the weight of each pooled position over the tokens in its window."""
        pooling = self.preset.get_pooling(self.preset.streams[0])
        weights = attention.index_select(1, torch.arange(copy_ids.shape[0]) // pooling)
        return weights / weights.sum(1, keepdim=True)


class RecurrentStep(nn.Module):
    """Extends each row of an LSTM's or GRU's beam by one word. Its attention spans all streams."""

    state_size = 1

    def __init__(self, model: RecurrentNetwork) -> None:
        super().__init__()
        self.model = model

    def build_example_inputs(self, encoded: Sequence[Tensor]) -> list[ExampleInput]:
        """Returns `encoded`, the outputs of `EncoderGraph`, with a state of several rows."""
        *memory, state = encoded
        return [*((tensor.clone(), (1,)) for tensor in memory), (state.repeat(1, 1, 5, 1), (2,))]

    def forward(
        self, token_ids: Tensor, parents: Tensor, prompts: Tensor, *memory_and_state: Tensor
    ) -> tuple[Tensor, ...]:
        *memory, state = memory_and_state
        pairs = zip(memory[::2], memory[1::2], strict=True)
        sources = [EncodedStream(states, keys, None) for states, keys in pairs]
        logits, weights, state = self.model.decode(
            sources, token_ids[:, None], state.index_select(2, parents)
        )
        return logits[:, 0].softmax(-1), torch.cat(weights, -1)[:, 0] / len(weights), state


def create_decoder_step(model: Network, preset: Preset) -> TransformerStep | RecurrentStep:
    """Returns the decoder step of `model`."""
    if isinstance(model, RecurrentNetwork):
        return RecurrentStep(model)
    return TransformerStep(model, preset)
