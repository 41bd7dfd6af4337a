import subprocess
import sys
from pathlib import Path

import pytest

from calibrant.errors import InputError
from calibrant.store import Url, place_of


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("postgresql://ann@db:5432/main", Url("ann@db:5432", "main")),
        ("postgres://ann@db/main/demo/", Url("ann@db", "main", "demo")),
        ("postgresql+psycopg://[::1]:5432/main/a%20b%3F", Url("[::1]:5432", "main", "a b?")),
        ("postgresql:///main/評価?sslmode=require", Url("", "main", "評価", "sslmode=require")),
        ("postgresql://one:1,two:2/main/100%25", Url("one:1,two:2", "main", "100%")),
        (Path("postgresql://ann@db/main/demo"), Url("ann@db", "main", "demo")),
    ],
)
def test_a_url_is_read_and_prints_as_itself(typed, url):
    assert place_of(typed) == url == place_of(str(url))


def test_anything_else_is_a_folder():
    assert place_of("runs/host=a/day=1") == Path("runs/host=a/day=1")
    assert [place_of(text) for text in ("postgres", "postgresql/a", "C://a")] == [
        Path(text) for text in ("postgres", "postgresql/a", "C:/a")
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "postgresql://ann:hunter2@db/main",
        "postgresql://ann:hunter2/x?y#z@db/main",
        "postgresql://ann:x@hunter2@db/main",
        "postgresql://db/main?sslmode=require&password=hunter2",
        "postgresql://db/main?%70assword=hunter2",
        "postgresql://db/main?sslpassword=hunter2",
        "postgresql://ann:hunter2/main",
        "mysql://ann:hunter2@db/main",
        "jdbc:postgresql://db/main?password=hunter2",
        "host=db dbname=main password=hunter2",
        "user=ann password = 'hunter2/x'",
        "Server=db;Database=main;Pwd=hunter2",
        "host=db dbname=hunter2",
        '"postgresql://ann:hunter2@db/main"',
    ],
)
def test_a_password_is_refused_and_not_repeated(typed):
    with pytest.raises(InputError) as refusal:
        place_of(typed)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("postgresql://db", "names no database"),
        ("postgresql://db:99999/main", "port"),
        ("postgresql://db/main/a/b", "more parts"),
        ("postgresql://db/main/a%2Fb", "no slash"),
        ("postgresql://db/main/a%00", "printable"),
        ("postgresql://db/main/%ff", "cannot be read"),
        ("postgresql://db/main/.trash", "dot"),
    ],
)
def test_a_bad_url_is_refused_by_its_cause(typed, cause):
    with pytest.raises(InputError, match=cause):
        place_of(typed)


def test_a_folder_needs_no_driver_and_a_url_says_how_to_get_it(tmp_path):
    program = (
        "import sys; sys.modules['psycopg'] = None; from calibrant.store import Project, place_of;"
        "Project.create(place_of(sys.argv[1])); Project.open(place_of('postgresql://db/main/demo'))"
    )
    failure = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True).stderr
    assert 'pip install "calibrant[postgres]"' in failure.splitlines()[-1]
