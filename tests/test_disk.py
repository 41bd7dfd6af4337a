import errno
import os
import subprocess
import sys
import threading

import pytest

from calibrant.disk import scratch, sweep, write_whole
from calibrant.errors import InputError
from tests.support.folders import files_in

WAITS_IN_MID_WRITE = """
import pathlib, sys
from calibrant.disk import write_whole
write_whole(pathlib.Path(sys.argv[1]), lambda file: (file.write(b"half"), print(flush=True), input()))
"""


def test_a_killed_write_changes_nothing_and_the_next_clears_up_after_it(tmp_path):
    report = tmp_path / "report.html"
    report.write_bytes(b"old")
    command = [sys.executable, "-c", WAITS_IN_MID_WRITE, report]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        sweep(tmp_path)
        assert list(tmp_path.glob(".writing-*/draft"))
        writer.kill()
    assert report.read_bytes() == b"old"
    write_whole(report, b"new")
    assert (list(tmp_path.iterdir()), report.read_bytes()) == ([report], b"new")


def test_a_full_disk_keeps_the_earlier_file_and_names_it(tmp_path):
    def fill(file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    write_whole(tmp_path / "r.csv", b"old")
    with pytest.raises(InputError, match=r"r\.csv cannot be written: No space left"):
        write_whole(tmp_path / "r.csv", fill)
    assert files_in(tmp_path) == {"r.csv": b"old"}


def test_a_sweep_spares_other_threads_and_other_folders(tmp_path):
    (tmp_path / ".opening-notes").mkdir()
    with scratch(tmp_path) as aside:
        sweep(tmp_path)
        assert aside.is_dir()
    assert [path.name for path in tmp_path.iterdir()] == [".opening-notes"]


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_long_write_reaches_the_disk_as_it_grows_and_fails_if_that_does(tmp_path, monkeypatch):
    synced = threading.Event()

    def fail_once(descriptor):
        if not synced.is_set():
            synced.set()
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail_once)
    waits = []
    with pytest.raises(InputError, match="Input/output error"):
        write_whole(tmp_path / "rows.json", lambda file: waits.append(synced.wait(10)))
    assert waits == [True] and not files_in(tmp_path)
