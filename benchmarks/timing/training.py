"""Benchmarks `train`: its useful FLOP/s as a fraction of the CPU's matrix multiplication peak."""

import json
import sys
from os import process_cpu_count

import numpy as np

from glossator.artifacts.manifest import MANIFEST_FILE
from timing import reference_tools
from timing.measurement import TableRow, measure_command

#: Starting from the bundled model skips vocabulary training.
TRAIN_ARGUMENTS = ("train", ".", "--from", "shipped", "--device", "cpu")
_TRAINING_MINUTES = 0.75
_TRAINING_EXAMPLE_COUNT, _VALIDATION_EXAMPLE_COUNT = 20_000, 3000


def benchmark_train(inputs):
    corpus = inputs.create_corpus(_TRAINING_EXAMPLE_COUNT, _VALIDATION_EXAMPLE_COUNT)
    run_directory = inputs.create_directory()
    usage = measure_command(
        *(sys.executable, "-m", "torch.distributed.run", "--standalone"),
        *("--local-addr", "127.0.0.1", "--nproc-per-node", str(process_cpu_count())),
        *("-m", "glossator", *TRAIN_ARGUMENTS, "--out", run_directory),
        *("--minutes", str(_TRAINING_MINUTES * inputs.scale)),
        cwd=corpus,
    )
    manifest = json.loads((run_directory / "model" / MANIFEST_FILE).read_text("utf-8"))
    throughput = manifest["training"]["examples"] / manifest["training"]["seconds"]
    lengths = np.load(run_directory / "training" / "lengths.npy")
    flops = throughput * count_useful_operations(manifest["preset"], lengths)
    peak_flops, dtype = reference_tools.measure_matmul_flops(6 * inputs.scale)
    yield TableRow.from_min_ratio(
        f"`train`, {process_cpu_count()} processes, {throughput:.0f} examples/s",
        f"{flops / 1e9:.0f} GFLOP/s",
        f"{dtype} matrix multiplication: {peak_flops / 1e9:.0f}",
        flops / peak_flops,
        0.6,
    )
    yield TableRow(
        "`train`, peak memory",
        f"{usage.peak_megabytes:,.0f} MB",
        target="under 4 GB",
        is_met=usage.peak_megabytes < 4000,
    )


def count_useful_operations(preset, lengths):
    """Returns the mean FLOPs of one example's forward and backward pass, without padding.

    `lengths` has a row of source length and target length for each example.
    """
    source, target = lengths.astype(float).T
    width, encoders, decoders = preset["width"], preset["encoder_layers"], preset["decoder_layers"]
    square, feedforward = width**2, 2 * width * preset["feedforward"]
    # Each source token also gets a key and a value per decoder layer, and a key for copying.
    per_source = encoders * (4 * square + feedforward) + (2 * decoders + 1) * square
    # Each target token also gets a prompt projection, a query for copying, and the output logits.
    per_target = decoders * (6 * square + feedforward) + 2 * square + width * preset["vocabulary"]
    attention_pairs = encoders * source**2 + decoders * target * (source + target / 2)
    products = source * per_source + target * per_target + 2 * width * attention_pairs
    return 6 * float(np.mean(products))
