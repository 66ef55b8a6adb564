"""Measures the time and memory of a command's process tree, and formats the result rows."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

GLOSSATOR = (sys.executable, "-m", "glossator")
_PEAK_MEMORY = re.compile(r"VmHWM:\s*(\d+) kB")


class TableRow(NamedTuple):
    """One row of the Markdown table. `is_met` is None if the row has no target."""

    label: str
    value: str
    reference: str = ""
    ratio: float | None = None
    target: str = ""
    is_met: bool | None = None

    @classmethod
    def from_min_ratio(cls, label, value, reference, ratio, min_ratio):
        return cls(label, value, reference, ratio, f"at least {min_ratio}", ratio >= min_ratio)

    @classmethod
    def from_max_ratio(cls, label, value, reference, ratio, max_ratio):
        return cls(label, value, reference, ratio, f"at most {max_ratio}", ratio <= max_ratio)

    def __str__(self):
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        verdict = {True: "yes", False: "**no**", None: ""}[self.is_met]
        return f"| {' | '.join((*self[:3], ratio, self.target, verdict))} |"


class ResourceUsage(NamedTuple):
    """The resources that one command used."""

    #: Wall-clock time.
    seconds: float
    parent_cpu_seconds: float
    child_cpu_seconds: float
    #: The sum of each process's peak resident memory. A shared page counts once for each process.
    peak_megabytes: float
    stderr: str

    @property
    def cpu_seconds(self):
        return self.parent_cpu_seconds + self.child_cpu_seconds


def measure_command(*command, cwd, stop_when=None, track_memory=True, success_marker=None):
    """Runs `command` until it exits or `stop_when()` is true, and returns its `ResourceUsage`.

    A nonzero exit code raises `RuntimeError`, unless standard error contains `success_marker`:
    findings and per-file errors also give one. Memory tracking slows down a short command, so
    `track_memory=False` disables it.
    """
    peak_megabytes, has_exited, was_stopped = 0.0, threading.Event(), False

    def get_poll_interval():
        # The kernel records each process's peak, so a long run needs only infrequent polling.
        return 0.05 if stop_when else min(0.5, 0.03 + (time.perf_counter() - start) / 30)

    def poll_process():
        nonlocal peak_megabytes, was_stopped
        while not has_exited.wait(get_poll_interval()):
            peak_megabytes = max(peak_megabytes, read_peak_megabytes(process.pid))
            if stop_when and stop_when():
                was_stopped = True
                os.kill(process.pid, signal.SIGKILL)

    with TemporaryFile("w+") as stderr_file:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=stderr_file
        ) as process:
            poller = threading.Thread(target=poll_process if track_memory else None)
            poller.start()
            try:
                # `WNOWAIT` leaves the process unreaped, so /proc still has its CPU times.
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
                seconds = time.perf_counter() - start
            finally:
                has_exited.set()
                poller.join()
            tick_counts = _read_stat_fields(process.pid)[11:15]
            cpu_times = [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in tick_counts]
        stderr_file.seek(0)
        stderr = stderr_file.read()
    if process.returncode and not (was_stopped or (success_marker and success_marker in stderr)):
        raise RuntimeError(f"{command[:5]} exited with {process.returncode}:\n{stderr[-2000:]}")
    return ResourceUsage(seconds, sum(cpu_times[:2]), sum(cpu_times[2:]), peak_megabytes, stderr)


def read_peak_megabytes(root_pid):
    """Returns the summed peak resident memory of process `root_pid` and its descendants."""
    parent_pids = {}
    for directory in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # The process has just exited.
            parent_pids[int(directory.name)] = int(_read_stat_fields(directory.name)[1])
    pids, kibibytes = [root_pid], 0
    for pid in pids:
        pids += (child for child, parent in parent_pids.items() if parent == pid)
        with suppress(OSError):
            status = Path(f"/proc/{pid}/status").read_text()
            kibibytes += sum(map(int, _PEAK_MEMORY.findall(status)))
    return kibibytes * 1024 / 1e6


def time_call(function, *args, **kwargs):
    """Returns the wall-clock seconds of one call of `function`."""
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


@contextmanager
def limit_cores(core_count):
    """Restricts this thread, and the processes that it starts, to `core_count` cores."""
    original_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(original_cores)[:core_count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, original_cores)


def _read_stat_fields(pid):
    """Returns the fields of proc_pid_stat(5), starting with the third."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
