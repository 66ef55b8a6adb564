import shutil
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))


@pytest.fixture(scope="session")
def read_javadoc_messages():
    """Runs javadoc 25 on a source root."""
    from javadoc_warnings import JavadocLog, run_javadoc

    version = shutil.which("javadoc") and subprocess.check_output(["javac", "--version"], text=True)
    if not version or int(version.split()[1].partition(".")[0]) < 25:
        pytest.skip("needs JDK 25 on the PATH")
    return lambda root: JavadocLog(run_javadoc(root, "javadoc", "", set())).messages
