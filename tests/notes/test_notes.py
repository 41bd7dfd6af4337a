"""Notes, from the screen or a file, to failure modes and their tasks."""

import json

import pytest
from scipy.stats import beta

from calibrant import MetaEvaluator
from calibrant.alignment.teaching import gather_cases
from calibrant.annotation.session import LabellingSession
from calibrant.erasing import delete_rows, redact
from calibrant.errors import FileError, InputError, ProviderError
from calibrant.export.whole import export_project
from calibrant.files import read_table
from calibrant.importing.opening import open_project
from calibrant.importing.undo import undo_import
from calibrant.models import Layout, Rating
from calibrant.notes import modes, proposing
from calibrant.notes.counts import count_modes
from calibrant.notes.importing import import_notes
from calibrant.notes.listing import list_notes, record_seen
from calibrant.notes.tasks import make_task, pending_labels
from calibrant.projects.sealing import sealing_of, sides_of
from calibrant.tasks import Choice, Task
from tests.support.command import calibrant
from tests.support.folders import bytes_kept
from tests.support.labelling import desk_of, entry, labels_by


@pytest.fixture(autouse=True)
def _rows(project):
    project.settings.save(Layout(columns=("chat",), outputs=("chat",)))
    chats = (
        [{"role": "user", "content": f"Ask {n * 7919}"}, {"role": "assistant", "content": f"{n}"}] for n in range(40)
    )
    project.rows.add((f"r{n}", {"chat": chat}) for n, chat in enumerate(chats))


def note(row, text, key=None, stamp=1, **place):
    return entry(row, note={"key": key or f"k{row}", "text": text, "stamp": stamp, **place})


def read(project, name, rows, noted):
    """Reads the next rows, and sorts a note on the first few into "Wrong"."""
    desk = LabellingSession(project, project.annotators.ensure(name), only_reading=True)
    keys = desk.deal()[:rows]
    desk.record([*(note(key, f"wrong {key}!") for key in keys[:noted]), *(entry(key, read=True) for key in keys)])
    modes.sort_notes(project, project.notes.all(keys), "Wrong")
    return keys


def imported(project, tmp_path, text, **options):
    (tmp_path / "notes.csv").write_text(text)
    return import_notes(project, read_table(tmp_path / "notes.csv"), "Ann", **options)


def labels(project):
    return [rating for rating in project.ratings.history() if rating.current and rating.value]


def test_an_edit_that_comes_twice_or_late_undoes_nothing(project):
    desk = desk_of(project, "ada")
    row = desk.deal()[0]
    first, second, removal = (note(row, text, stamp=n, cell="chat", turn=1) for n, text in enumerate(["a", "ab", ""]))
    desk.record([first, second, first])
    assert [(one["note"], one["turn"]) for one in list_notes(project)] == [("ab", 2)]
    desk.record([removal, second])
    assert list_notes(project) == []
    assert '"kept words"' in desk.record([note(999, "kept words")]).refusals.popitem()[1]


def test_with_no_task_a_row_is_done_once_it_is_read(project):
    keys = read(project, "ada", 5, 0)
    desk = desk_of(project, "ada")
    assert set(desk.deal()).isdisjoint(keys)
    assert (desk.progress.done, desk.progress.left) == (5, 35)


def test_a_comment_is_listed_once_and_sorted_and_edited_as_a_note(project):
    tasks = [project.tasks.save(Task(name=name, kind=Choice.of(["a", "b"]))) for name in "xy"]
    desk = desk_of(project, "ada")
    first, second = desk.deal()[:2]
    desk.record([entry(first, *((task, "a") for task in tasks), comment="Rude"), entry(second, (tasks[0], "b"))])
    modes.sort_notes(project, project.notes.all(), "Tone")
    modes.edit_note(project, project.notes.all()[0], "Curt")
    assert [(one["note"], one["failure_mode"]) for one in list_notes(project)] == [("Curt", "Tone")]
    assert str(count_modes(project).modes[0]).startswith("1 of 2 rows")
    modes.remove_notes(project, project.notes.all())
    assert (list_notes(project), len(labels(project))) == ([], 3)


def test_rows_that_were_only_labelled_were_not_read_for_failures(project, tmp_path):
    task, rater = project.tasks.save(Task(name="x", kind=Choice.of(["a", "b"]))), project.annotators.ensure("ada").rater
    days = [1] * 5 + [2] * 10 + [3] * 20
    project.ratings.add(
        Rating(row, task.id, rater, "1", draw="random", created_at=day * 86400, reason="Hm" if row == 7 else None)
        for row, day in enumerate(days, 1)
    )
    imported(project, tmp_path, "id,note,failure_mode\nr39,x,Wrong\n")
    assert (count_modes(project).read, count_modes(project).at_random) == (2, 0)
    modes.sort_notes(project, project.notes.all([7]), "Wrong")
    assert str(count_modes(project).modes[0]).startswith("1 of 10 random rows")


def test_a_rate_keeps_the_failures_whose_notes_were_seen_but_no_label_that_followed_a_judge(project):
    task, rater = project.tasks.save(Task(name="x", kind=Choice.of(["a", "b"]))), project.annotators.ensure("bo").rater
    project.notes.expose(rater, [1, 2, 3])
    project.ratings.expose(rater, [3], task.id, to_judge=True)
    project.ratings.add(Rating(row, task.id, rater, "1", draw="random") for row in range(1, 6))
    assert sorted(project.frames.labels(task)["row"]) == [4, 5]
    assert sorted(project.frames.sampled_labels(task)["row"]) == [1, 2, 4, 5]


def test_shares_rest_on_the_rows_that_were_read_at_random(project, tmp_path):
    imported(project, tmp_path, "id,note,failure_mode\nr1,x,Wrong\nr1,y,Wrong\nr2,z,Other\n")
    [wrong, _] = count_modes(project).records()
    assert (wrong["notes"], wrong["rows"], wrong["share"]["rows"], wrong["random_sample"]) == (2, 1, 2, False)
    assert "not drawn at random" in wrong["share"]["note"]
    undo_import(project, 1)
    assert (list_notes(project), project.failure_modes.all(), project.annotators.all()) == ([], [], [])

    keys = read(project, "ada", 10, 3)
    other = next(name for name, key in project.rows.keys().items() if key not in keys)
    imported(project, tmp_path, f"id,note,failure_mode\n{other},x,wrong\n")
    [wrong] = count_modes(project).records()
    assert (wrong["rows"], wrong["share"]["rows"], wrong["share"]["value"]) == (4, 10, 0.3)
    assert [wrong["share"]["low"], wrong["share"]["high"]] == pytest.approx(beta.ppf([0.025, 0.975], 3.5, 7.5))


def test_rows_that_were_only_read_are_labelled_when_the_user_says_so(project):
    keys = read(project, "ada", 10, 3)
    modes.edit_mode(project, "Wrong", description="It says what is not so.")
    assert make_task(project, "wrong").unlabelled == 7
    task = project.tasks.get("Wrong")
    assert task.failure == "yes"
    assert task.guidelines.endswith("It says what is not so.")
    assert labels_by(project, "ada", task) == dict.fromkeys(keys[:3], "yes")
    assert {label.draw for label in labels(project)} == {"targeted"}
    assert len(list_notes(project)) == 3

    make_task(project, "Wrong", label_rest=True)
    assert labels_by(project, "ada", task) == dict.fromkeys(keys, "no") | dict.fromkeys(keys[:3], "yes")
    assert {(label.draw, label.blind) for label in labels(project)} == {("random", True)}

    desk_of(project, "ada").record([entry(keys[0], (task, "yes"))])
    modes.sort_notes(project, project.notes.all(keys[:2]), None)
    assert [one.changes for one in pending_labels(project).values()] == [1]
    make_task(project, "Wrong")
    assert [labels_by(project, "ada", task)[key] for key in keys[:3]] == ["yes", "no", "yes"]


def test_failures_join_the_random_sample_as_their_author_labels_past_them(project):
    keys = read(project, "ada", 4, 0)
    desk_of(project, "ada").record([note(keys[1], "near"), note(desk_of(project, "ada").deal()[-1], "far")])
    modes.sort_notes(project, project.notes.all(), "Wrong")
    make_task(project, "Wrong")
    desk = desk_of(project, "ada")
    desk.record([entry(key, (project.tasks.get("Wrong"), "no")) for key in desk.deal()[:3]])
    desk_of(project, "ada").deal()
    assert {label.row for label in labels(project) if label.draw == "random"} == set(keys)


def test_anothers_note_ends_blindness_also_for_a_later_task(project):
    [row] = read(project, "ada", 1, 1)
    for name in ("ada", "bob"):
        person = project.annotators.ensure(name)
        record_seen(project, lambda: person.rater, project.notes.all())  # noqa: B023
    task = project.tasks.save(Task(name="t", kind=Choice.of(["a", "b"])))
    for name in ("ada", "bob"):
        desk = desk_of(project, name)
        desk.deal()
        desk.record([entry(row, (task, "a"))])
    assert [label.blind for label in labels(project)] == [True, False]


def test_only_notes_on_open_rows_teach_or_name_failure_modes(project):
    keys = read(project, "ada", 40, 40)
    make_task(project, "Wrong")
    sides = sides_of(project, sealing := sealing_of(project), keys)
    assert sides.sealed
    cases = gather_cases(project, project.tasks.get("Wrong"), sealing)
    assert {case.comments for case in cases} == {(f"wrong {key}!",) for key in sides.open}
    modes.delete_mode(project, "Wrong")
    assert {one.row for one in proposing.plan_grouping(project, "openai", "x").sample} == set(sides.open)


def test_a_bad_file_is_refused_whole_and_a_good_one_stored_once(project, tmp_path):
    with pytest.raises(FileError, match=r'(?s)line 3.*No row has the id "x".*line 4.*numbered from 1 to 2'):
        imported(project, tmp_path, "id,step,note\nr1,1,a\nx,1,b\nr2,3,c\n")
    assert list_notes(project) == []
    assert [imported(project, tmp_path, "id,step,note\nr1,2,a\nr2,,b\n").notes for _ in range(2)] == [2, 0]
    assert imported(project, tmp_path, "id,step,note\nr1,2,a\n", all_read=True).read == 40
    assert count_modes(project).at_random == 40


def test_notes_survive_export_and_are_erased(project, tmp_path):
    imported(project, tmp_path, "id,note,failure_mode\nr1,Calls Quintilla by name,Wrong\nr2,Zebulon left,Wrong\n")
    make_task(project, "Wrong")
    export_project(project, tmp_path / "out", "json")
    copy = open_project(tmp_path / "out")
    assert (list_notes(copy), count_modes(copy)) == (list_notes(project), count_modes(project))
    copy.close()
    redact(project, "Quintilla")
    delete_rows(project, ["r2"])
    stored = bytes_kept(project)
    assert b"Quintilla" not in stored
    assert b"Zebulon" not in stored
    assert [one["original_id"] for one in list_notes(project)] == ["r1"]
    project.tasks.delete(project.tasks.get("Wrong"))
    assert project.failure_modes.get("Wrong").task is None


def test_a_model_proposes_groups_despite_bad_replies_and_many_notes(project, llm, tmp_path):
    lines = [f"r{n % 40},{'rude' if n % 2 else 'slow'} {n} {'word ' * 70}" for n in range(60)]
    imported(project, tmp_path, "\n".join(["id,note", *lines]))

    def script(request):
        if "name_1" in request.schema["properties"]:
            return dict.fromkeys(request.schema["properties"], "") | {
                "name_1": "Rude",
                "name_2": "rude",
                "name_3": "Slow",
            }
        notes = json.loads(request.messages[1]["content"].splitlines()[0])
        bad = notes["note_1"].startswith("slow 0 ")
        return "No." if bad else request.valid(**{key: text[:4].title() for key, text in notes.items()})

    grouping = proposing.plan_grouping(project, **llm.judge())
    assert grouping.cost().calls == 7
    llm.script = lambda request: "No."
    with pytest.raises(ProviderError, match="named no failure modes"):
        grouping.job().run(shown=False)
    llm.script = script
    proposal = grouping.job().run(shown=False)
    assert [(group.name, len(group.notes)) for group in proposal.groups] == [("Rude", 25), ("Slow", 25)]
    assert "of the 60 notes" in proposal.remarks[0]
    assert "no usable reply on 10 notes" in proposal.remarks[1]
    assert project.failure_modes.all() == []
    asked = len(llm.requests)
    grouping.job().run(shown=False)
    assert len(llm.requests) == asked + 2
    proposing.accept(project, {"Slow": None, "Rude": proposal.groups[0].replace(name="Curt")})
    assert [(count.mode.name, count.notes) for count in count_modes(project).modes] == [("Curt", 25)]


def test_from_agent_runs_to_two_tasks_by_command(shared_data, tmp_path):
    folder, data = tmp_path / "runs", shared_data / "agent_runs"
    assert calibrant("init", folder, "--data", data / "rows.jsonl").status == 0
    assert calibrant("import-notes", folder, data / "notes.csv", "--annotator", "authors", "--all-read").status == 0
    found = calibrant("failure-modes", folder, "--json").json
    assert (len(found), sum(mode["notes"] for mode in found), found[0]["share"]["rows"]) == (7, 37, 100)
    for mode in found[:2]:
        said = calibrant("make-task", folder, mode["name"], "--label-rest").err
        assert f"{mode['rows']} rows with this failure and {100 - mode['rows']} rows without" in said
    evaluator = MetaEvaluator(folder, load=True)
    assert [bool(mode["task"]) for mode in evaluator.failure_modes()] == [True] * 2 + [False] * 5
    assert [one["turn"] for one in evaluator.notes("t-shirts 2")][:2] == [3, 7]
    evaluator.close()


def test_a_failure_that_one_reader_missed_stays_in_the_sample_as_a_failure(project, tmp_path):
    keys = read(project, "ada", 3, 0)
    imported(project, tmp_path, f"id,note,failure_mode\n{project.rows.get(keys)[0].original_id},x,Wrong\n")
    make_task(project, "Wrong", label_rest=True)
    show = project.tasks.get("Wrong").show
    found = sorted((keys.index(label.row), show(label.value), label.draw) for label in labels(project))
    assert found == [(0, "yes", "random"), (1, "no", "random"), (2, "no", "random")]


@pytest.mark.parametrize("with_tasks", [["Wrong"], ["Rude"], ["Wrong", "Rude"]])
def test_merged_failure_modes_keep_their_notes_and_every_task(project, with_tasks):
    keys = read(project, "ada", 10, 4)
    modes.sort_notes(project, project.notes.all(keys[:1]), "Rude")
    modes.edit_mode(project, "Rude", description="It is curt.")
    for name in with_tasks:
        make_task(project, name, label_rest=True)
    with pytest.raises(InputError, match="another failure mode"):
        modes.merge_modes(project, "Rude", "rude")

    modes.merge_modes(project, "Rude", "Wrong")
    [merged] = count_modes(project).records()
    assert [merged[key] for key in ("name", "description", "task", "notes")] == [
        "Wrong",
        "It is curt.",
        with_tasks[0],
        4,
    ]
    assert [task.name for task in project.tasks.all()] == with_tasks
    assert not make_task(project, "Wrong").is_new
    given = labels_by(project, "ada", project.tasks.get(with_tasks[0]))
    assert given == dict.fromkeys(keys, "no") | dict.fromkeys(keys[:4], "yes")


def test_notes_on_logs_alone_are_no_reading_of_all_rows(project, tmp_path):
    project.rows.delete_dataset()
    project.rows.add([("log", {"chat": "Hi"})], "logs")
    imported(project, tmp_path, "id,note,failure_mode\nlog,x,Wrong\n")
    assert count_modes(project).speaks_for.endswith("speak only for rows picked in the same way.")
