"""Images: into a project, out to a judge, and through an export."""

import base64
import io
import json
import random
from dataclasses import replace

import pytest
from PIL import Image

from calibrant.export.whole import export_project
from calibrant.files import Upload, limits, read_table
from calibrant.files.images import Uploaded, named_images, with_images
from calibrant.importing.opening import open_project
from calibrant.models import Layout
from calibrant.models.content import show_cell
from calibrant.models.images import image_bytes, image_part
from calibrant.ui.labelling.markup import cells_html
from tests.support.command import calibrant


def picture(size=(8, 4), kind="PNG", mode="RGB", noisy=False, **options):
    image = Image.frombytes("RGB", size, random.Random(0).randbytes(size[0] * size[1] * 3)) if noisy else None
    (image or Image.new(mode, size)).save(written := io.BytesIO(), kind, **options)
    return written.getvalue()


def url_of(data):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def opened(url):
    return Image.open(io.BytesIO(image_bytes(url)))


def test_paths_inside_the_files_folder_become_images_that_outlast_it(project, tmp_path):
    project.settings.save(Layout(inputs=("photo",), outputs=("reply",)))
    (folder := tmp_path / "data" / "img").mkdir(parents=True)
    (tmp_path / "outside.png").write_bytes(picture())
    (folder / "a.png").write_bytes(picture())
    (folder / "scan.jpg").write_bytes(picture(kind="BMP"))
    (folder / "drawn.png").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (folder / "vast.png").write_bytes(picture((8000, 8000), mode="1"))
    (folder / "in.png").symlink_to("a.png")
    (folder / "out.png").symlink_to(tmp_path / "outside.png")
    chat = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "img/a.png"}}, "img/a.png"]}]
    taken = ["img/a.png", "img\\in.png", str(folder / "a.png"), "img/scan.jpg", json.dumps(chat)]
    left = ["img/out.png", "../outside.png", str(tmp_path / "outside.png"), "img/drawn.png", "img/vast.png"]
    left += ["none.png", "http://127.0.0.1/a.png"]
    rows = [{"id": n, "photo": cell, "reply": "A cat.", "file": "img/a.png"} for n, cell in enumerate(taken + left)]
    (file := tmp_path / "data" / "rows.json").write_text(json.dumps(rows))

    done = calibrant("add-rows", project.place, file)
    said = done.out + done.err
    assert done.status == 0 and all(cause in said for cause in ("folder: 4 images", "not a raster", "pixels"))
    assert "Nothing new" in (again := calibrant("add-rows", project.place, file)).out + again.err
    export_project(project, tmp_path / "export")
    moved = open_project(tmp_path / "export")
    stored = [row.cells for row in moved.rows.page(limit=20)]
    moved.close()
    assert [cells["photo"] for cells in stored[len(taken) :]] == left
    assert {cells["file"] for cells in stored} == {"img/a.png"}
    for cells in stored[: len(taken)]:
        (image,) = (part for part in show_cell("", cells["photo"]).parts if part.form == "image")
        assert (opened(image.text).format, opened(image.text).size) == ("PNG", (8, 4))


def test_an_upload_names_no_path_on_the_server_but_may_bring_its_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.png").write_bytes(picture())
    names = ["img/a.png", "cats/1.png", "dogs/1.png", "here.png", str(tmp_path / "here.png")]
    table = read_table(Upload("rows.json", json.dumps([{"photo": name} for name in names]).encode()))
    assert table.images is None
    images = Uploaded([("a.png", picture()), ("1.png", picture())], named_images(table.columns["photo"]))
    filled = with_images(replace(table, images=images), ["photo"])
    assert filled.columns["photo"] == [url_of(picture()), *names[1:]]
    assert "in another folder" in filled.notes[0] and "not uploaded" in filled.notes[1]


@pytest.mark.parametrize("name", ["rows.csv", "rows.json"])
def test_an_image_too_large_for_a_cell_is_scaled_down(name):
    url = url_of(picture((800, 700), noisy=True))
    content = f'id,photo\n1,"{url}"\n' if name == "rows.csv" else json.dumps([{"id": 1, "photo": {"url": url}}])
    table = read_table(Upload(name, content.encode()))
    (cell,) = table.columns["photo"]
    assert len(json.dumps(cell)) < limits.CELL_BYTES < len(url) and "scaled down" in table.notes[-1]
    assert opened(cell if name == "rows.csv" else cell["url"]).size == (800, 700)


def test_a_judge_gets_an_image_that_providers_take():
    def sent(data):
        return opened(image_part(url_of(data))["image_url"]["url"])

    assert image_part(url_of(picture()))["image_url"]["url"] == url_of(picture())
    assert sent(picture((9000, 900))).size == (2000, 200)
    (sideways := Image.Exif())[0x0112] = 6
    assert sent(picture(kind="JPEG", exif=sideways)).size == (4, 8)
    frames = picture(kind="GIF", save_all=True, append_images=[Image.new("RGB", (8, 4), "red")])
    assert sent(frames).format == "PNG"
    assert "damaged" in image_part(url_of(picture((90, 90), noisy=True)[:-3000]))["text"]


def test_neither_a_judge_nor_a_browser_gets_an_image_past_the_cap():
    url = url_of(picture((8000, 8000), mode="1"))
    assert "pixels" in image_part(url)["text"]
    assert "<img" not in (page := cells_html([show_cell("", url)])) and "pixels" in page
