"""Writing keeps a file's links, owner and group, and keeps it within the size limit."""

import errno
import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from glossator import SourceError
from glossator.edit.file_writer import replace_source
from glossator.java.parsing import MAX_BYTES, read_source

SOURCE = b"public class Gate {}\n"
ANNOTATED = b"/** A gate. */\n" + SOURCE
USER_ID, FOREIGN_ID = 1234, 4321
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def path():
    # Only its owner can enter `tmp_path`.
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o777)
        path = Path(directory, "Gate.java")
        path.write_bytes(SOURCE)
        yield path


@contextmanager
def drop_privileges():
    os.seteuid(USER_ID)
    try:
        yield
    finally:
        os.seteuid(0)


def test_file_with_hard_links_is_reported_and_unchanged(run, path):
    link = path.with_name("snapshot")
    link.hardlink_to(path)
    result = run("annotate", "--write", "--min-confidence", 0, path)
    assert result.returncode == 2
    assert b"Gate.java: not modified: it has 2 hard links" in result.stderr
    assert link.samefile(path)
    assert path.read_bytes() == SOURCE


@requires_root
@pytest.mark.parametrize(("owner", "mode"), [(USER_ID, 0o640), (FOREIGN_ID, 0o666)])
def test_foreign_owner_and_group_are_kept(path, owner, mode):
    os.chown(path, owner, FOREIGN_ID)
    path.chmod(mode)
    with drop_privileges():
        replace_source(path, SOURCE, ANNOTATED)
        with pytest.raises(SourceError, match="it changed"):
            replace_source(path, SOURCE, b"")
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (owner, FOREIGN_ID, mode)
    assert path.read_bytes() == ANNOTATED
    assert list(path.parent.iterdir()) == [path]


@requires_root
def test_failed_write_in_place_restores_the_file(path):
    resource = pytest.importorskip("resource")
    os.chown(path, USER_ID, FOREIGN_ID)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(SOURCE) + 5, limits[1]))
    try:
        with drop_privileges(), pytest.raises(OSError) as raised:
            replace_source(path, SOURCE, ANNOTATED)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert path.read_bytes() == SOURCE
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_file_never_grows_past_the_size_limit(glossator, path, encoding):
    def annotate_padded_file(size):
        character_count = size // len(" ".encode(encoding))
        path.write_bytes(SOURCE.decode().ljust(character_count).encode(encoding))
        [result] = glossator.annotate_files(path, min_confidence=0, encoding=encoding)
        result.write()
        return result.annotation

    added_size = len(annotate_padded_file(100).content) - 100
    assert not annotate_padded_file(MAX_BYTES - added_size).problems
    assert len(read_source(path)) == MAX_BYTES
    [problem] = annotate_padded_file(MAX_BYTES - added_size + 2).problems
    assert "10,000,002 bytes, above the limit of 10 MB" in problem.cause
    assert path.stat().st_size == MAX_BYTES - added_size + 2
