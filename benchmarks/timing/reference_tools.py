"""Times the tools that Glossator is compared with, excluding their startup and file reading."""

import time
from contextlib import suppress
from itertools import cycle, islice
from math import ceil
from os import process_cpu_count

from timing.measurement import time_call

#: CodeT5's tokenizer yields 116 tokens for the mean method. T5's would yield many more.
_INPUT_LENGTH, _OUTPUT_LENGTH = 116, 12
#: The fastest of the batch sizes from 4 to 64.
_BATCH_SIZE = 16
_MATRIX_SIZES = (512, 1024, 2048)


def time_ctranslate2(model_name, sources, cache_directory):
    """Returns the seconds of greedy int8 T5 decoding of `sources`, with one batch per core."""
    import ctranslate2
    from tokenizers import Tokenizer

    directory = cache_directory / model_name
    if not directory.exists():
        converter = ctranslate2.converters.TransformersConverter(
            model_name, copy_files=["tokenizer.json"]
        )
        temp_directory = directory.with_name(f"{directory.name}.part")
        converter.convert(str(temp_directory), quantization="int8", force=True)
        temp_directory.rename(directory)
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
    rows = [list(islice(cycle(tokenizer.encode(code).tokens), _INPUT_LENGTH)) for code in sources]
    translator = ctranslate2.Translator(
        str(directory), compute_type="int8", inter_threads=process_cpu_count(), intra_threads=1
    )
    options = {
        "beam_size": 1,
        "min_decoding_length": _OUTPUT_LENGTH,
        "max_decoding_length": _OUTPUT_LENGTH,
    }
    # Warm up each core.
    translator.translate_batch(rows[: process_cpu_count()], max_batch_size=1, **options)
    batch_size = min(_BATCH_SIZE, ceil(len(rows) / process_cpu_count()))
    return time_call(translator.translate_batch, rows, max_batch_size=batch_size, **options)


def time_tree_sitter(paths):
    """Returns the seconds that tree-sitter takes to parse `paths` on one core."""
    from tree_sitter import Parser

    from glossator.java.parsing import LANGUAGE

    parser = Parser(LANGUAGE)
    return sum(time_call(parser.parse, path.read_bytes()) for path in paths)


def time_javalang(files):
    """Returns the `files` that javalang can parse, and its seconds for them on one core."""
    import javalang

    parsed_files, seconds = [], 0.0
    for name, text in files:
        with suppress(Exception):  # It supports Java 8, and raises various errors on newer syntax.
            seconds += time_call(javalang.parse.parse, text)
            parsed_files.append((name, text))
    return parsed_files, seconds


def measure_matmul_flops(seconds):
    """Returns the peak FLOP/s of square matrix multiplication on all cores, and its dtype."""
    import torch

    from glossator.training.trainer import select_compute_dtype

    dtype = select_compute_dtype(torch.device("cpu"))
    torch.set_num_threads(process_cpu_count())
    rates = []
    for size in _MATRIX_SIZES:
        left, right, product = torch.randn(3, size, size).to(dtype)
        torch.mm(left, right, out=product)
        start, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds / len(_MATRIX_SIZES):
            torch.mm(left, right, out=product)
            count += 1
        rates.append(2 * size**3 * count / elapsed)
    return max(rates), str(dtype).removeprefix("torch.")
