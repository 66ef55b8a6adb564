"""ONNX operators that run attention separately for each site of a batch.

Each site is computed with its own shapes and no padding, so its result is bit-identical in any
batch. PyTorch cannot export a loop over data-dependent slices, so these are written in ONNX.

A row of `spans` [sites, 4] has the start and end of a site's rows in `queries`, then the start and
end of its tokens in `keys`. Both ranges index the last axis but one.
"""

from string import Template

import onnx
import onnx.inliner
import onnx.parser
import torch
from torch import Tensor

_DOMAIN = "glossator"
_LOOP = Template("""
<domain: "$domain", opset_import: ["": 18, "com.microsoft": 1]>
$name <num_heads> (spans, queries, keys, extra) => (result) {
    axis = Constant <value_ints = [-2]> ()
    site_count = Shape <end = 1> (spans)
    no_results = SequenceEmpty ()
    results = Loop (site_count, "", no_results) <body = site_body (
        int64 site, bool condition, seq(float[]) previous
    ) => (bool next_condition, seq(float[]) extended) {
        span = Gather (spans, site)
        row_start, row_end, token_start, token_end = Split <num_outputs = 4> (span)
        site_queries = Slice (queries, row_start, row_end, axis)
        site_keys = Slice (keys, token_start, token_end, axis)
        $body
        extended = SequenceInsert (previous, site_result)
        next_condition = Identity (condition)
    }>
    result = ConcatFromSequence <axis = -2> (results)
}
""")
_LOOP_BODIES = {
    "SiteAttention": """
        site_values = Slice (extra, token_start, token_end, axis)
        site_result = com.microsoft.MultiHeadAttention <num_heads: int = @num_heads> (
            site_queries, site_keys, site_values
        )""",
    "SiteCopyWeights": """
        scores = com.microsoft.FusedMatMul <transB = 1> (site_queries, site_keys)
        weights = Softmax (scores)
        zero = Constant <value_ints = [0]> ()
        last_axis = Constant <value_ints = [-1]> ()
        padded_length = Shape <start = -1> (extra)
        length = Sub (token_end, token_start)
        padding = Sub (padded_length, length)
        pads = Concat <axis = 0> (zero, padding)
        site_result = Pad (weights, pads, "", last_axis)""",
}


def attend_per_site(
    spans: Tensor, queries: Tensor, keys: Tensor, values: Tensor, head_count: int
) -> Tensor:
    """Returns the attention [1, R, D] of `queries` [1, R, D] to `keys` [1, H, S, D / H]."""
    return torch.onnx.ops.symbolic(
        f"{_DOMAIN}::SiteAttention",
        (spans, queries, keys, values),
        {"num_heads": head_count},
        dtype=queries.dtype,
        shape=queries.shape,
        version=1,
    )


def compute_copy_weights(spans: Tensor, queries: Tensor, keys: Tensor, copy_ids: Tensor) -> Tensor:
    """Returns the softmax of `queries` [R, D] times `keys` [S, D], zero-padded like `copy_ids`."""
    return torch.onnx.ops.symbolic(
        f"{_DOMAIN}::SiteCopyWeights",
        (spans, queries, keys, copy_ids),
        dtype=queries.dtype,
        shape=copy_ids.shape,
        version=1,
    )


def inline_site_loops(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns `model` with each operator of this module replaced by its loop."""
    model.functions.extend(
        onnx.parser.parse_function(_LOOP.substitute(domain=_DOMAIN, name=name, body=body))
        for name, body in _LOOP_BODIES.items()
    )
    return onnx.inliner.inline_local_functions(model)
