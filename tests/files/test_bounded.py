import io
import os
import re
import subprocess
import sys
import zipfile

import pytest

from calibrant.errors import FileError
from calibrant.files import limits
from calibrant.files.bounded import bounded
from calibrant.files.table import ABSENT
from tests.support.tables import table, workbook


def test_a_far_cell_that_the_workbook_does_not_announce_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(S=[["a"], [1]]))) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            part = re.sub(rb"<dimension[^>]*>", b"", old.read(name))
            new.writestr(name, part.replace(b'r="A2"', b'r="XFD1048576"').replace(b'r="2"', b'r="1048576"'))
    with pytest.raises(FileError, match=r"^f\.xlsx: .* which is the limit"):
        table(file.getvalue(), "f.xlsx")


@pytest.mark.parametrize(
    ("limit", "value", "code", "message"),
    [
        ("READING_BYTES", 200 * 2**20, "held = b'x' * 2**28\nwhile True: pass", "MB of memory"),
        ("READING_SECONDS", 0.1, "while True: pass", "seconds, which is the limit"),
    ],
    ids=["memory", "time"],
)
def test_whatever_takes_too_much_is_ended_and_the_next_file_is_read(monkeypatch, limit, value, code, message):
    with monkeypatch.context() as patch, pytest.raises(FileError, match=message):
        patch.setattr(limits, limit, value)
        bounded("f.xlsx", exec, code, {})
    assert table(workbook(S=[["a"], ["x"]]), "f.xlsx").columns == {"a": ["x"]}


def test_a_librarys_own_error_becomes_a_refusal_and_what_it_prints_does_no_harm():
    with pytest.raises(FileError, match=r"^f\.xlsx: It is damaged"):
        bounded("f.xlsx", exec, "print('noise', flush=True); 1 / 0", {})


def test_one_child_reads_one_file_after_another():
    assert bounded("a", os.getpid) == bounded("b", os.getpid) != os.getpid()


def test_a_long_file_comes_back_as_a_short_one_would():
    read = table("id,a\n" + "1,x\n" * 6000 + "2\n3,y,z\n")
    assert read.columns["a"][-1] is ABSENT
    assert [problem.line for problem in read.problems] == [6003]


def test_the_users_script_runs_once_and_no_module_comes_from_the_working_folder(tmp_path):
    (tmp_path / "rows.xlsx").write_bytes(workbook(S=[["a"], ["x"]]))
    (tmp_path / "psutil.py").write_text("raise SystemExit")
    (tmp_path / "scripts").mkdir()
    script = "print('run')\nfrom calibrant.files import read_table\nprint(len(read_table('rows.xlsx')))"
    (tmp_path / "scripts" / "mine.py").write_text(script)
    done = subprocess.run([sys.executable, "-Wd", "scripts/mine.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("run\n1\n", "")
