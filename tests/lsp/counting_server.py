"""Runs `glossator` with the real model, and appends one byte to `CALL_LOG` for each generation job.

Each model call then blocks while the file `CALL_GATE` exists, so a test can act during a call.
"""

import os
import time
from pathlib import Path

from glossator.cli.main import main
from glossator.generation.generator import CommentGenerator

generate_comments = CommentGenerator.generate_comments


def count_jobs(generator, jobs):
    with Path(os.environ["CALL_LOG"]).open("ab") as log:
        log.write(b"." * len(jobs))
    while Path(os.environ["CALL_GATE"]).exists():
        time.sleep(0.005)
    return generate_comments(generator, jobs)


if __name__ == "__main__":
    CommentGenerator.generate_comments = count_jobs
    main()
