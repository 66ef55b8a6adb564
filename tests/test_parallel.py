import operator
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from functools import partial
from itertools import count, islice

import pytest

from glossator.errors import GlossatorError, SourceError
from glossator.java.parsing import parse_java
from glossator.parallel import map_in_processes, map_in_threads, open_process_pool

#: Its worker prints to standard error, and then sleeps for longer than the test's timeout.
SCRIPT = """
from glossator.parallel import open_process_pool
print("main", flush=True)
try:
    with open_process_pool(1) as pool:
        pool.submit(exec, "import time; print('working', flush=True); time.sleep(600)").result()
except KeyboardInterrupt:
    pass
"""


def test_results_are_ordered_and_workers_exit_with_the_block():
    messages = [bytes(size) for size in (3_000_000, 0, 70_000, 1)]
    with open_process_pool(2) as pool:
        assert list(pool.map(bytes, messages, buffersize=3)) == messages
        worker_pid = pool.submit(os.getpid).result()
        pool.submit(time.sleep, 600)
    assert worker_pid != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(worker_pid, 0)


@pytest.mark.parametrize("map_items", [map_in_processes, map_in_threads])
def test_map_is_ordered_and_reads_its_input_lazily(map_items):
    assert list(islice(map_items(str, count()), 30)) == list(map(str, range(30)))


def test_closing_a_map_kills_its_workers():
    results = map_in_processes(operator.call, [os.getpid, partial(time.sleep, 600)], 1)
    worker_pid = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker_pid, 0)


def test_closing_the_pool_kills_a_worker_that_is_starting():
    for _ in range(20):
        with open_process_pool(1) as pool:
            future = pool.submit(time.sleep, 600)
        with pytest.raises((CancelledError, GlossatorError)):
            future.result()


def test_worker_survives_exceptions_and_tasks_that_use_standard_streams():
    with open_process_pool(1) as pool:
        with pytest.raises(SourceError) as raised:
            pool.submit(parse_java, b"class A {\n/*").result()
        assert raised.value.line == 2
        assert isinstance(pool.submit(lambda: 1).exception(), Exception)
        assert isinstance(pool.submit(input).exception(), EOFError)
        assert pool.submit(os.write, 1, b"noise").result() == 5
        assert pool.submit(abs, -3).result() == 3


def test_killed_worker_raises_glossator_error():
    with open_process_pool(1) as pool:
        for _ in range(2):
            with pytest.raises(GlossatorError, match="was killed"):
                pool.submit(signal.raise_signal, signal.SIGKILL).result()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_workers_exit_silently_with_a_script_that_has_no_main_guard(tmp_path, signal_number):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline() == b"working\n"
        os.killpg(process.pid, signal_number)
        # Standard error stays open for as long as the worker lives.
        assert process.communicate(timeout=60) == (b"main\n", b"")
