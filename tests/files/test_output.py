import io
import sys

import pytest

from calibrant import cli


def test_redirected_output_is_utf8_whatever_the_systems_code_page(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", file := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "stderr", file)
    monkeypatch.setattr(sys, "argv", ["calibrant", "status", "ε-未"])
    with pytest.raises(SystemExit):
        cli.main()
    file.flush()
    assert "ε-未" in file.buffer.getvalue().decode()
