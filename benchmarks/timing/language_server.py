"""Benchmarks `lsp`: the warm latency of a code action in a long file, through a real client."""

import sys
from math import ceil
from pathlib import Path
from statistics import median

from glossator.annotate.pipeline import CommentPipeline, Document
from glossator.annotate.site_selection import Target
from glossator.generation.generator import CommentGenerator
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.project.options import DEFAULT_WIDTH, Options
from timing.measurement import TableRow, time_call

sys.path.append(str(Path(__file__).parents[2] / "tests" / "lsp"))
from editor import Editor

LINE_COUNT = 2000
_TARGET_MS = 150
NOUNS = ("Order", "Invoice", "Parcel", "Route", "Ticket", "Account", "Shelf")
STATES = ("Open", "Late", "Paid", "Lost", "New")
JAVADOC = """\
    /**
     * Counts the {state} entries of the {noun} list, up to a limit.
     *
     * @param entries the entries to look through
     * @param limit the most to count
     * @return how many there are
     */
"""
METHOD = """\
    public int count{state}{noun}s{number}(List<{noun}> entries, int limit) {{
        int count = 0;
        for ({noun} entry : entries) {{
            if (entry.is{state}() && count < limit) {{
                count += entry.weight();
            }}
        }}
        return count;
    }}

"""


def _build_source(line_count):
    """Returns a class of about `line_count` lines in which every second method has Javadoc."""
    text, index = "import java.util.List;\n\n/** Counts things. */\npublic class Ledger {\n", 0
    while text.count("\n") < line_count:
        values = {"noun": NOUNS[index % 7], "state": STATES[index % 5], "number": index}
        text += (JAVADOC * (index % 2) + METHOD).format(**values)
        index += 1
    return text + "}\n"


def measure_latencies(inputs, line_count, sample_count):
    """Returns two lists of seconds: from keystroke to edit, and of the model alone."""
    text, uri = _build_source(line_count), (inputs.create_directory() / "Long.java").as_uri()
    analysis, generator = DocumentAnalysis(text.encode()), CommentGenerator()
    pipeline = CommentPipeline(generator, Options(), Document(analysis.resolver), DEFAULT_WIDTH)
    sites = analysis.find_undocumented_sites_in_range(1, sys.maxsize)
    methods = [site for site in sites if site.kind == "method"]
    server_seconds, model_seconds = [], []
    with Editor() as editor:

        def request_edit(method_text):
            editor.change_document(uri, (len(text), len(text), " "))
            assert editor.resolve_action(editor.list_actions(uri, method_text)[0]).edit

        editor.open_document(uri, text)
        for site in [methods[0], *methods[:: ceil(len(methods) / sample_count)]]:
            request = pipeline.build_request(Target(site)).generation_request
            model_seconds.append(time_call(generator.generate_comment, request))
            server_seconds.append(time_call(request_edit, analysis.file.get_text(site.member)))
            editor.wait_for_diagnostics(uri)
    # The first request is a warm-up.
    return server_seconds[1:], model_seconds[1:]


def benchmark_lsp(inputs):
    line_count = inputs.scale_count(LINE_COUNT)
    server_ms, model_ms = (
        1000 * median(seconds) for seconds in measure_latencies(inputs, line_count, 30)
    )
    yield TableRow(
        f"`lsp`, latency from keystroke to edit, {line_count:,}-line file",
        f"{server_ms:.0f} ms",
        f"the model alone: {model_ms:.0f} ms",
        server_ms / model_ms,
        f"under {_TARGET_MS} ms",
        server_ms < _TARGET_MS,
    )
