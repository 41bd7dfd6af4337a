import json

import pytest

from calibrant import MetaEvaluator
from calibrant.analysis.changes import diff
from calibrant.analysis.evidence import Evidence
from calibrant.errors import NotFoundError
from calibrant.projects.sealing import fixed_sealing, sealed_among
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.judging import add_judge, number_of, run_one

ROWS = range(1, 101)


def two_judges(project, task, right, wrong, second_fails=()):
    """The first is wrong on rows 1 to 40, and the second on 38 to 43."""
    add_rows(project, len(ROWS))
    task = project.tasks.save(task)
    add_labels(project, task, "ann", [right(n) for n in ROWS])
    add_answers(project, task, "old", [wrong(n) if n <= 40 else right(n) for n in ROWS])
    new = [None if n in second_fails else wrong(n) if 38 <= n <= 43 else right(n) for n in ROWS]
    add_answers(project, task, "new@home", new)
    return task


def verdict(n):
    return ["good", "bad"][n % 2]


def other(n):
    return verdict(n + 1)


@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        (VERDICT, verdict, other),
        (QUALITY, lambda n: n % 2 + 1, lambda n: n % 2 + 3),
        (FLAWS, lambda n: [["rude"], ["wrong", "long"]][n % 2], lambda n: [["long"], ["rude"]][n % 2]),
        (NOTE, lambda n: f"note {n}", lambda n: "???"),
    ],
    ids=["choice", "scale", "multi-label", "text"],
)
def test_a_diff_lists_unsealed_rows_for_every_kind_of_task(project, task, right, wrong):
    two_judges(project, task, right, wrong)

    found = diff(project, task.name, "old", "new@home").to_json()

    sealed = sealed_among(project, ROWS)
    assert fixed_sealing(project) and 15 < len(sealed) < 45
    assert found["fixed"] == [f"r{n}" for n in range(1, 38) if n not in sealed]
    assert found["broken"] == [f"r{n}" for n in range(41, 44) if n not in sealed]
    assert (found["verdict"], found["difference"]["rows"]) == ("better", 100 - len(sealed))
    if task is QUALITY:
        gain = 2 * (len(found["fixed"]) - len(found["broken"])) / (100 - len(sealed))
        assert found["difference"]["value"] == pytest.approx(gain)


def test_the_final_check_names_no_row_and_is_counted_wherever_it_is_asked(project):
    two_judges(project, VERDICT, verdict, other)

    first = calibrant("diff", project.place, "verdict", "old", "new@home", "--sealed", "--json").json
    project.judges.delete(project.judges.get("old"))
    add_answers(project, project.tasks.get("verdict"), "old", [other(n) for n in ROWS])
    second = MetaEvaluator(project.place, load=True).diff("verdict", "new@home@1", "old", sealed=True)

    sealed = sealed_among(project, ROWS)
    assert (first["fixed"], first["broken"], first["difference"]["rows"]) == ([], [], len(sealed))
    assert first["fixed_count"] == len(sealed.intersection(range(1, 38)))
    assert (first["final_checks"], second["final_checks"], second["verdict"]) == (1, 2, "worse")


def test_a_lead_that_failures_could_explain_is_no_gain(project):
    two_judges(project, VERDICT, verdict, other, second_fails=range(60, 101))

    change = diff(project, "verdict", "old", "new@home")

    assert change.difference.gain.low > 0
    assert change.outcome == "cannot tell" and set(change.failed) == set(range(60, 101)) - sealed_among(project, ROWS)


def test_a_run_says_what_changed_and_versions_after_a_diff_are_scored_on_unseen_rows(project, llm):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", [verdict(n) for n in range(1, 31)])
    llm.script = lambda request: request.valid(verdict=verdict(number_of(request)) if "Odd" in request.text else "good")
    add_judge(project, llm.judge())
    run_one(project)
    add_judge(project, llm.judge(), prompt="Odd rows are bad.")

    said = calibrant("run", project.place).err
    assert fixed_sealing(project) is None
    shown = calibrant("diff", project.place, "verdict", "j@1", "j").out

    unsealed = set(range(1, 31)) - sealed_among(project, range(1, 31))
    tally = f"On {len(unsealed)} unsealed rows, it fixed {sum(n % 2 for n in unsealed)} and broke 0."
    assert tally in said and tally in shown and "+Odd rows are bad." in shown
    assert Evidence(project, task).reference_for(project.judges.get("j").version).row_count == 30
    assert project.judges.learned(add_judge(project, llm.judge(), prompt="A third.").version) == unsealed
    with pytest.raises(NotFoundError, match="It has versions 1 to 3"):
        diff(project, "verdict", "j@7", "j")


def test_the_final_check_counts_the_sealed_rows_that_were_shown_before_the_prompt_was_written(project, llm):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", [verdict(n) for n in range(1, 31)])
    ann = project.annotators.find("ann").rater
    for prompt, shown in (("Is it good?", range(1, 16)), ("Is it really good?", range(16, 31))):
        add_judge(project, llm.judge(), prompt=prompt)
        run_one(project)
        project.ratings.expose(ann, shown, task.id, to_judge=True)

    said = str(diff(project, task.name, "j@1", "j@2", sealed=True))

    assert f"had shown {len(sealed_among(project, range(1, 16)))} of these rows" in said
    assert "had shown" not in str(diff(project, task.name, "j@2", "j@1", sealed=True))


def test_a_run_says_when_its_file_puts_an_earlier_prompt_back(project, llm, tmp_path):
    add_rows(project, 2)
    project.tasks.save(VERDICT)
    file = tmp_path / "judges.yaml"
    file.write_text(json.dumps({"judges": [{"id": "j", "prompt": "Is it good?", **llm.judge()}]}))
    assert "back to use" not in calibrant("run", project.place, "--judges", file).err
    add_judge(project, llm.judge(), prompt="Is it really good?")

    assert "puts version 1 back to use. Version 2 is kept" in calibrant("run", project.place, "--judges", file).err
