import json

from playwright.sync_api import expect

from calibrant.models import Layout
from calibrant.tasks import Choice, Scale
from tests.support.browser import choose, press, settle, type_in
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.tables import stored_ratings, workbook
from tests.support.uploading import finish, open_upload_tab, upload

AWKWARD = "$5 and $6 ![x](http://localhost/x.png) <b>"


def test_chats_are_uploaded_split_searched_and_read_before_any_task_exists(project, server, page):
    def chat(reply):
        return [{"role": "user", "content": "How much?"}, {"role": "assistant", "content": reply}]

    rows = [{"id": f"00{n}", "messages": chat(reply), AWKWARD: n} for n, reply in enumerate([AWKWARD, "Nothing."])]
    page.goto(f"{server.url}/data?project=sample")
    upload(page, "chats.jsonl", "\n".join(map(json.dumps, rows)))
    page.get_by_text("The last reply").click()
    settle(page)
    finish(page, "2 rows")
    columns = {"columns": ("messages", AWKWARD), "outputs": ("messages",), "split_chats": ("messages",)}
    assert project.layout == Layout(id_column="id", **columns)

    type_in(page, "Search", "$5 AND")
    expect(page.get_by_text("1 matching row")).to_be_visible()
    page.get_by_test_id("stDataFrame").click(position={"x": 200, "y": 52})
    expect(page.get_by_role("dialog").get_by_text(AWKWARD, exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)

    page.get_by_role("tab", name="Columns").click()
    page.get_by_text("The whole chat").click()
    settle(page)
    page.get_by_role("button", name="Save columns").click()
    expect(page.get_by_text("Saved the columns.")).to_be_visible()
    settle(page)
    assert project.layout.split_chats == ()


def test_bad_ratings_are_listed_then_mapped_left_out_or_replaced(project, server, page):
    add_rows(project, 4)
    add_labels(project, project.tasks.save(VERDICT), "ann", ["bad"])
    head = ["original_id", "annotator", "verdict"]
    second = [head, ["r1", "ann", "good"], ["r2", "ann", "godo"], ["r3", "bob", "bad"], ["r9", "bob", "bad"]]
    page.goto(f"{server.url}/data?project=sample&tab=Upload")
    upload(page, "labels.xlsx", workbook(First=[head, ["r4", "cy", "good"]], Second=second))
    choose(page, "Sheet", "Second")

    expect(page.get_by_text("2 problems in the file")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text='Did you mean "good"?')).to_contain_text("3verdictgodo")
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    choose(page, '"godo" (1 row)', "good")
    for choice in ("Leave out the 1 bad row", "Replace 1 stored rating", "drawn at random"):
        assert stored_ratings(project, "verdict") == {("r1", "ann"): "bad"}
        page.get_by_text(choice).click()
        settle(page)
    finish(page, "2 ratings and 1 changed rating")
    assert stored_ratings(project, "verdict") == {("r1", "ann"): "good", ("r2", "ann"): "good", ("r3", "bob"): "bad"}
    assert set(project.frames.labels(project.tasks.get("verdict"))["draw"]) == {"random"}

    open_upload_tab(page)
    upload(page, "gpt.csv", "original_id;Verdict;reasoning\nr1;GOOD;Très clair, déjà vu.\n".encode("cp850"))
    expect(page.get_by_text("If letters look wrong in line 2")).to_be_visible()
    page.get_by_role("combobox", name="Encoding").fill("cp850")
    choose(page, "Encoding", "Western European, MS-DOS (cp850)")
    finish(page, "1 rating")
    answers = project.ratings.history(rater=project.judges.get("gpt").rater)
    assert [answer.reason for answer in answers] == ["Très clair, déjà vu."]


def test_a_first_upload_names_its_slips_and_a_mended_copy_stays_one_persons(project, server, page):
    lines = [f"T{n},A review that is long enough {n},{['Good', 'Poor'][n % 2]},{n % 5 + 1}" for n in range(20)]
    clean = "\n".join(["Review ID,review,mood,stars", *lines, ""])
    slips = "T20,One more review to be read,Goood,44\nT0,And the last of the reviews,Poor,2\nAverage,,,4.8\n"
    page.goto(f"{server.url}/data?project=sample")
    upload(page, "labels.csv", clean + slips)
    expect(page.get_by_text("3 problems in the file")).to_be_visible()
    expect(page.get_by_text("Line 24 is a footer")).to_be_visible()
    press(page, "Accept 2 suggestions")
    page.get_by_text("Keep both").click()
    finish(page, "22 rows and 44 ratings")
    assert [task.kind for task in project.tasks.all()] == [Choice.of(["Good", "Poor"]), Scale(min=1, max=5, step=1)]
    ratings = stored_ratings(project, "stars")
    assert (ratings["T20", "labels"], ratings["T0 (2)", "labels"]) == ("4", "2")

    open_upload_tab(page)
    upload(page, "monday.csv", clean.replace("0,Good", "0,Poor"))
    expect(page.get_by_text("it is taken for a mended copy")).to_be_visible()
    page.get_by_text("Replace 2 stored ratings").click()
    settle(page)
    finish(page, "2 changed ratings")
    assert [person.name for person in project.annotators.all()] == ["labels"]
