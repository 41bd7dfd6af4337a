import sys
import zipfile

import polars as pl
from playwright.sync_api import expect

from tests.support.browser import Server, settle
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.command import calibrant

LAUNCH = """
from calibrant import MetaEvaluator
MetaEvaluator({folder!r}, load=True).launch_annotator(port={port}, open_browser=False)
"""


def test_a_script_serves_its_project_and_the_home_page_exports_it(project, new_page, tmp_path):
    add_rows(project, 3)
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good", "bad"])
    server = Server(project.place)
    server.command = [sys.executable, "-c", LAUNCH.format(folder=str(project.place), port=server.port)]
    with server:
        page = new_page()
        page.goto(f"{server.url}/annotate?project=sample&annotator=bob")
        expect(page.get_by_text("Question", exact=False).first).to_be_visible()

        page.goto(f"{server.url}/?project=sample")
        page.get_by_text("Parquet", exact=True).click()
        settle(page)
        page.get_by_role("button", name="Export project").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download sample-export.zip").click()
        zipfile.ZipFile(download.value.path()).extractall(tmp_path)

    assert pl.read_parquet(tmp_path / "sample-export" / "data" / "main_state_data.parquet").height == 3
    assert calibrant("status", tmp_path / "sample-export", "--json").json["annotators"]["ann"] == 2
