"""Runs `annotate` against a mock server with a fixed latency, and compares it with the ideal.

    python benchmarks/llm_throughput.py [PROJECT] [--methods N]

Without PROJECT, it generates classes in which every site needs a request. The ideal keeps all
slots busy from the start of the command to its end.
"""

import argparse
import asyncio
import json
import os
import re
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

LATENCY, SLOT_COUNT, METHODS_PER_CLASS = 0.2, 16, 20
METHOD = """
    public int settle{index}(Account account, int amount) {{
        int fee = account.getTariff().computeFee(amount);
        account.withdraw(amount + fee);
        return fee;
    }}
"""
REPLY = json.dumps({"summary": "Withdraws the amount and its fee.", "@return": "the fee"})
BODY = json.dumps({"choices": [{"message": {"content": REPLY}, "finish_reason": "stop"}]}).encode()
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)


def write_classes(directory, method_count):
    methods = "".join(METHOD.format(index=index) for index in range(METHODS_PER_CLASS))
    for index in range(method_count // METHODS_PER_CLASS):
        source = f"/** A ledger. */\npublic class Ledger{index} {{{methods}}}\n"
        (directory / f"Ledger{index}.java").write_text(source)


async def measure_command(project, cache_directory):
    """Returns the wall time of the command, and the time at which each request was answered."""
    slots, reply_times = asyncio.Semaphore(SLOT_COUNT), []

    async def serve_connection(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while headers := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", headers)[1]))
                async with slots:
                    await asyncio.sleep(LATENCY)
                writer.write(RESPONSE)
                reply_times.append(time.perf_counter())
        writer.close()

    async with await asyncio.start_server(serve_connection, "127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        start = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "glossator", "annotate", project),
            *("--llm-url", url, "--llm-model", "mock"),
            stdout=asyncio.subprocess.DEVNULL,
            env=os.environ | {"GLOSSATOR_CACHE_DIR": str(cache_directory)},
        )
        await process.wait()
        return time.perf_counter() - start, reply_times


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path, nargs="?")
    parser.add_argument("--methods", type=int, default=2000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if not arguments.project:
            write_classes(directory, arguments.methods)
        duration, times = asyncio.run(measure_command(arguments.project or directory, directory))
    ideal, usage = len(times) * LATENCY / SLOT_COUNT, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(times)} requests in {duration:.1f} s: {ideal / duration:.0%} of the ideal, and "
        f"{ideal / (times[-1] - times[0] + LATENCY):.0%} from the first request to the last; "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU time"
    )


if __name__ == "__main__":
    main()
