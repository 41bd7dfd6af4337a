import signal
import socket
import subprocess
import sys

import httpx
import psutil

from tests.support.browser import Server, free_port
from tests.support.command import calibrant
from tests.support.shared import ROOT


def listening(server):
    return {c.laddr.ip for c in psutil.Process(server.process.pid).net_connections() if c.status == psutil.CONN_LISTEN}


def test_serve_binds_loopback_whatever_streamlit_is_told(tmp_path):
    with Server(tmp_path, env={"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}, cold=True) as server:
        assert listening(server) == {"127.0.0.1"}
        assert f"Open {server.url}/" in server.log


def test_streamlit_run_is_as_safe_as_serve(tmp_path):
    server = Server(tmp_path, port=free_port(), cold=True)
    server.command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), f"--server.port={server.port}"]
    with server:
        assert listening(server) == {"127.0.0.1"}
        assert httpx.get(server.url, headers={"host": "rebound.example"}, trust_env=False).status_code == 400


def test_a_port_in_use_is_refused_with_the_remedy(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = calibrant("serve", tmp_path, "--port", taken.getsockname()[1], "--no-browser")
    assert done.status == 1
    assert "is in use" in done.err


def test_ctrl_c_stops_the_server_quietly(tmp_path):
    with Server(tmp_path, cold=True) as server:
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log


def test_help_loads_no_heavy_library():
    heavy = "{'streamlit', 'litellm', 'polars', 'sqlalchemy', 'pydantic', 'numpy'}"
    code = f"import sys, calibrant.cli; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
