import os
import stat

import pytest

from glossator import SourceError

SOURCE = b"public class Gate {}\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "Gate.java"
    path.write_bytes(SOURCE)
    return path


@pytest.fixture
def annotate_file(glossator):
    return lambda path: next(iter(glossator.annotate_files(path, min_confidence=0)))


def test_nothing_changes_until_write_is_called(annotate_file, path):
    result = annotate_file(path)
    assert path.read_bytes() == SOURCE
    result.write()
    assert path.read_bytes() == result.annotation.content != SOURCE
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o755])
def test_permissions_are_kept(annotate_file, path, mode):
    path.chmod(mode)
    annotate_file(path).write()
    assert stat.S_IMODE(path.stat().st_mode) == mode


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change a file's owner")
def test_the_owner_is_kept(annotate_file, path):
    os.chown(path, 1234, 4321)
    annotate_file(path).write()
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)


def test_modification_time_is_updated(annotate_file, path):
    os.utime(path, (0, 0))
    annotate_file(path).write()
    assert path.stat().st_mtime > 0


def test_a_reader_never_sees_a_half_written_file(annotate_file, path):
    with path.open("rb") as reader:
        annotate_file(path).write()
        assert reader.read() == SOURCE != path.read_bytes()


@pytest.mark.parametrize("failure", [OSError("the disk is full"), KeyboardInterrupt()])
def test_interrupted_write_keeps_the_file_and_removes_the_temp_file(
    annotate_file, path, monkeypatch, failure
):
    def raise_failure(_):
        raise failure

    result = annotate_file(path)
    monkeypatch.setattr(os, "fsync", raise_failure)
    with pytest.raises(type(failure)):
        result.write()
    assert path.read_bytes() == SOURCE
    assert list(path.parent.iterdir()) == [path]


def test_file_changed_since_reading_is_not_overwritten(annotate_file, path):
    result, old_status = annotate_file(path), path.stat()
    edited = SOURCE.replace(b"Gate", b"Door")
    path.write_bytes(edited)
    os.utime(path, ns=(old_status.st_atime_ns, old_status.st_mtime_ns))
    with pytest.raises(SourceError, match="it changed"):
        result.write()
    assert path.read_bytes() == edited
    assert list(path.parent.iterdir()) == [path]


def test_a_file_deleted_since_reading_stays_deleted(annotate_file, path):
    result = annotate_file(path)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        result.write()
    assert not list(path.parent.iterdir())


def test_a_read_only_file_is_never_written(annotate_file, path):
    earlier_result = annotate_file(path)
    path.chmod(0o444)
    assert annotate_file(path).annotation.skipped == "read-only"
    with pytest.raises(SourceError, match="read-only"):
        earlier_result.write()
    assert path.read_bytes() == SOURCE


def test_a_named_link_stays_a_link_and_its_target_is_edited(annotate_file, path):
    link = path.with_name("Link.java")
    link.symlink_to(path.name)
    annotate_file(link).write()
    assert link.is_symlink()
    assert path.read_bytes().startswith(b"/**")
