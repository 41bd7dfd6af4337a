import pytest

from calibrant.errors import FileError, InputError
from calibrant.importing import (
    ExternalJudge,
    LabelColumn,
    Person,
    PersonColumn,
    Request,
    import_ratings,
    import_rows,
    plan_import,
    run_import,
)
from calibrant.models import LlmSpec, Rating
from calibrant.tasks import Choice, Task
from tests.support.builders import add_labels
from tests.support.tables import stored_ratings, table, workbook

ANN = Person("ann")


@pytest.fixture(autouse=True)
def rows(project):
    import_rows(project, table("id,q,a\n7,x,first\n008,x,second\n9,x,third\n"))


def rate(project, text, rater=ANN, name="labels.csv", **options):
    return import_ratings(project, table(text, name), rater, **options)


def verdicts(project):
    return {key: value for (key, _), value in stored_ratings(project, "verdict").items()}


def test_a_file_from_a_european_spreadsheet_gives_the_right_values(project):
    rate(project, 'Original ID;VERDICT; Score ;flaws\n7; Good ;4,5;"long; Rude"\n008;;4.0;[]\n')
    assert stored_ratings(project) == {
        ("7", "ann", "verdict"): "good",
        ("7", "ann", "score"): "4.5",
        ("7", "ann", "flaws"): "rude; long",
        ("008", "ann", "score"): "4",
        ("008", "ann", "flaws"): "none of these",
    }


def test_a_workbooks_number_matches_the_id_and_lacking_tasks_are_named(project):
    imported = rate(project, workbook(S=[["original_id", "verdict"], [7, "bad"]]), name="labels.xlsx")
    assert verdicts(project) == {"7": "bad"}
    assert imported.notes == ['labels.xlsx has no column for "flaws", "score".']


def test_every_bad_cell_is_listed_and_nothing_is_stored(project):
    text = 'original_id,verdict,score,flaws\n7,godo,6,\n8,good,1,\n9,good,1,"[""long"", ""FALSE""]"\n9,bad,1,\n'
    with pytest.raises(FileError) as refusal:
        rate(project, text)
    assert [(p.line, p.column, p.value) for p in refusal.value.problems] == [
        (2, "verdict", "godo"),
        (2, "score", "6"),
        (3, "original_id", "8"),
        (4, "flaws", '["long", "FALSE"]'),
        (5, "verdict", "bad"),
    ]
    assert 'Did you mean "good"?' in str(refusal.value)
    assert 'No row has the id "8". Did you mean "008"?' in str(refusal.value)
    assert (stored_ratings(project), project.annotators.all()) == ({}, [])


def test_a_problem_after_a_cell_of_many_lines_also_names_its_row_in_a_spreadsheet(project):
    with pytest.raises(FileError, match=r"line 5, .* \(Row 4 in a spreadsheet\.\)"):
        rate(project, 'original_id,verdict,reason\n7,good,"Two\nlines"\n\n9,godo,\n')


def test_a_name_that_is_new_to_the_team_is_pointed_out(project):
    rate(project, "original_id,verdict\n7,good\n")
    imported = rate(project, "original_id,who,verdict\n9,ANN,good\n008,anne,bad\n", PersonColumn("who"))
    assert 'New among the annotators: "anne".' in imported.notes


def test_a_repeated_id_with_the_same_answer_counts_once(project):
    assert rate(project, "original_id,verdict\n7,good\n7,GOOD\n").new_ratings == 1


def test_a_label_without_its_annotator_is_refused(project):
    with pytest.raises(FileError, match='line 3, column "who": This label needs an annotator'):
        rate(project, "original_id,who,verdict\n7,ann,good\n9,,good\n008,,\n", PersonColumn("Who"))


def test_changing_stored_ratings_takes_replace_and_keeps_history(project):
    rate(project, "original_id,verdict\n7,good\n")
    changed = "original_id,verdict\n7,bad\n9,bad\n"
    with pytest.raises(FileError, match="takes --replace"):
        rate(project, changed)
    assert verdicts(project) == {"7": "good"}
    rate(project, changed, replace=True)
    assert (verdicts(project), len(list(project.ratings.history()))) == ({"7": "bad", "9": "bad"}, 3)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("more", ["", "008,good\n"])
def test_importing_again_never_undoes_a_correction_or_a_withdrawal(project, replace, more):
    text, task = "original_id,verdict\n7,good\n9,good\n", project.tasks.get("verdict")
    rate(project, text)
    add_labels(project, task, "ann", {1: "bad"})
    project.ratings.add([Rating(3, task.id, project.annotators.find("ann").rater, None)])
    imported = rate(project, text + more, replace=replace)
    assert verdicts(project) == {"7": "bad"} | ({"008": "good"} if more else {})
    assert "Kept as corrected since they were first imported: 2 ratings." in imported.notes


@pytest.mark.parametrize("rater", [ANN, ExternalJudge("gpt")])
def test_a_bad_import_is_mended_by_the_good_one(project, rater):
    good = "original_id,verdict\n7,good\n9,good\n"
    for text in (good, good.replace("good", "bad")):
        rate(project, text, rater, replace=True)
    with pytest.raises(FileError, match="takes --replace"):
        rate(project, good, rater)
    assert rate(project, good, rater, replace=True).changed_ratings == 2
    assert verdicts(project) == {"7": "good", "9": "good"}


def test_a_mended_label_stays_part_of_its_random_sample(project):
    rate(project, "original_id,verdict\n7,good\n", random_sample=True)
    rate(project, "original_id,verdict\n7,bad\n", replace=True)
    assert project.frames.labels(project.tasks.get("verdict"))["draw"].to_list() == ["random"]


def test_labels_can_be_declared_a_random_sample_afterwards(project):
    draws = []
    for random_sample in (False, True, False):
        rate(project, "original_id,verdict\n7,good\n", random_sample=random_sample)
        draws += project.frames.labels(project.tasks.get("verdict"))["draw"].to_list()
    assert draws == ["imported", "random", "random"]


def test_a_judge_keeps_its_model_reasons_and_earlier_tasks(project):
    rate(project, "original_id,verdict,reason\n7,good,Clear.\n", ExternalJudge("j", "any", "m"), run="run-1")
    rate(project, "original_id,Stars\n7,3\n", ExternalJudge("j"), columns={"score": "stars"})
    version = project.judges.get("j").version
    assert (version.spec.kind, version.spec.llm_client, version.spec.model) == ("imported", "any", "m")
    assert [len(project.frames.answers(task, version)) for task in project.tasks.all()] == [1, 0, 1]
    assert [(rating.reason, rating.run) for rating in project.ratings.history()] == [("Clear.", "run-1"), (None, None)]


def test_answers_cannot_be_slipped_under_a_judge_that_calibrant_runs(project):
    project.judges.save("mini", LlmSpec(model="m"), project.tasks.all())
    with pytest.raises(InputError, match="another id"):
        rate(project, "original_id,verdict\n7,good\n", ExternalJudge("mini"))


def test_without_ids_ratings_find_their_rows_by_content(project):
    rate(project, "q,a,verdict\nx,third,bad\nx,first,good\n")
    assert verdicts(project) == {"9": "bad", "7": "good"}
    with pytest.raises(InputError, match='no column "original_id"'):
        rate(project, "key,verdict\n7,good\n")


def test_unknown_labels_are_counted_and_can_be_mapped(project):
    read = table('id,verdict,flaws\n7,ok,"curt; long"\n008,ok,"[""?"", ""FALSE""]"\n9,?,\n')
    labels = tuple(LabelColumn(name, project.tasks.get(name), ANN) for name in ("verdict", "flaws"))
    plan = plan_import(project, read, Request("id", adds_rows=False, labels=labels))
    assert plan.findings.unknown_labels == {"verdict": {"ok": 2, "?": 1}, "flaws": {"curt": 1, "?": 1}}
    spellings = {"verdict": {"ok": "good", "?": ""}, "flaws": {"curt": "rude", "?": ""}}
    run_import(project, read, Request("id", adds_rows=False, labels=labels, spellings=spellings))
    assert verdicts(project) == {"7": "good", "008": "good"}
    assert stored_ratings(project, "flaws") == {("7", "ann"): "rude; long", ("008", "ann"): "none of these"}


def test_leaving_bad_rows_out_drops_both_sides_of_a_contradiction(project):
    labels = (LabelColumn("verdict", project.tasks.get("verdict"), ANN),)
    read = table("id,verdict\n7,good\n9,good\n7,bad\n")
    run_import(project, read, Request("id", adds_rows=False, labels=labels, skip_bad_rows=True))
    assert verdicts(project) == {"9": "good"}


def test_a_line_with_one_rows_id_and_anothers_text_is_refused(project):
    with pytest.raises(FileError, match='the text of the row "9", and the id "7"'):
        rate(project, "id,q,a,verdict\n7,x,third,good\n")

    rate(project, "id,q,a,verdict\n7,x,First (respelt),good\n")
    assert verdicts(project) == {"7": "good"}


def test_unused_columns_are_named_with_what_they_may_be(project):
    imported = rate(project, "id,q,verdict,Scor,Notes\n7,x,good,4,rude\n")
    assert imported.notes == [
        'labels.csv has no column for "flaws", "score". If it is "Scor", add --map score=Scor.',
        'Not imported: "Scor", "Notes". If one holds comments, name it with --reason-column.',
    ]


def test_one_import_of_three_tasks_makes_one_version(project):
    rate(project, "id,verdict,flaws,score\n7,good,rude,3\n", ExternalJudge("j"))
    assert [len(version.tasks) for version in project.judges.versions("j")] == [3]


@pytest.mark.parametrize("column", ["reasoning", "Explanation", "verdict_rationale"])
def test_reasons_are_found_and_can_be_added_later(project, column):
    rate(project, "id,verdict\n7,good\n", ExternalJudge("j"))
    again = [rate(project, f"id,verdict,{column}\n7,good,Clear.\n", ExternalJudge("j")).additions() for _ in range(2)]
    assert again == ["1 reason", ""]
    assert [rating.reason for rating in project.ratings.history() if rating.current] == ["Clear."]


def test_marks_of_a_missing_value_are_no_answer_unless_they_are_an_outcome(project):
    project.tasks.save(Task(name="applies", kind=Choice.of(["yes", "NA"])))
    imported = rate(project, "id,verdict,score,flaws,applies\n7,NULL,nan,#N/A,NA\n")
    assert stored_ratings(project) == {("7", "ann", "applies"): "NA"}
    assert 'Read as no answer: 3 cells with "NULL", "#N/A", "nan".' in imported.notes


def test_a_value_stands_for_another_in_the_tasks_that_take_it(project):
    text = "id,verdict,score\n7,1,1\n9,Skip,44\n"
    with pytest.raises(InputError, match='"1" cannot stand for "god"'):
        rate(project, text, values={"1": "god"})
    rate(project, text, values={1: "good", "skip": None, "44": 4})
    assert stored_ratings(project) == {
        ("7", "ann", "verdict"): "good",
        ("7", "ann", "score"): "1",
        ("9", "ann", "score"): "4",
    }


def test_a_dry_run_lists_problems_and_changes_together_and_stores_nothing(project):
    rate(project, "id,verdict\n7,good\n")
    revision = project.settings.revision()
    tried = rate(project, "id,verdict\n7,bad\n9,godo\n008,bad\n", dry_run=True)
    assert (sorted(problem.line for problem in tried.problems), tried.new_ratings) == ([2, 3], 1)
    assert "--value godo=good" in tried.summary()
    assert project.settings.revision() == revision


def test_a_plan_outlasts_other_peoples_work_but_not_its_own_raters(project):
    task = project.tasks.get("verdict")
    request = Request("id", adds_rows=False, labels=(LabelColumn("verdict", task, ANN),))
    plan = plan_import(project, table("id,verdict\n7,good\n"), request)
    add_labels(project, task, "bob", ["bad"])
    assert not plan.is_stale()
    add_labels(project, task, "Ann", ["bad"])
    assert plan.is_stale()


def test_a_label_that_arrives_while_the_file_is_checked_is_not_overwritten(project, monkeypatch):
    def slowly(*arguments):
        monkeypatch.undo()
        checked = plan_import(*arguments)
        add_labels(project, project.tasks.get("verdict"), "ann", ["bad"])
        return checked

    monkeypatch.setattr("calibrant.importing.plan.plan_import", slowly)
    with pytest.raises(FileError, match="takes --replace"):
        rate(project, "id,verdict\n7,good\n")
    assert verdicts(project) == {"7": "bad"}
