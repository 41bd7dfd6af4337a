import pytest

from calibrant.errors import InputError
from calibrant.models import LlmSpec, Rating
from calibrant.projects.task_edits import (
    Usage,
    guideline_versions,
    orphans,
    save_edit,
    save_general_guidelines,
    save_task,
    usage,
)
from calibrant.tasks import Choice, Goal, Goals, Scale, Task
from tests.support.builders import FLAWS, QUALITY, add_answers, add_labels, add_rows
from tests.support.tables import stored_ratings


@pytest.fixture
def tone(project):
    add_rows(project, 3)
    task = project.tasks.save(Task(name="tone", kind=Choice.of(["warm", "cold", "icy"])))
    add_labels(project, task, "ann", ["warm", "icy", "icy"])
    return task


def with_outcomes(task, *outcomes):
    return task.model_copy(update={"kind": task.kind.revised(outcomes)})


def shown(project, task):
    return [value for _, value in sorted(stored_ratings(project, task.name).items())]


def test_renaming_outcomes_carries_their_labels_even_in_a_swap(project, tone):
    save_task(project, with_outcomes(tone, (1, "icy"), (2, "cold"), (3, "warm")))
    assert shown(project, tone) == ["icy", "warm", "warm"]
    assert len(list(project.ratings.history())) == 3


def test_a_change_that_orphans_ratings_says_how_many_and_waits(project, tone):
    add_answers(project, tone, "gpt", ["icy"])
    edited = with_outcomes(tone, (1, "warm"), (2, "cold"))
    assert orphans(project, edited) == {"icy": Usage(labels=2, answers=1)}
    with pytest.raises(InputError, match='would orphan 2 labels and 1 judge\'s answer of "icy"'):
        save_task(project, edited)
    assert project.tasks.get("tone") == tone
    assert usage(project, tone) == Usage(3, 1)


@pytest.mark.parametrize(("target", "left"), [("cold", ["warm", "cold", "cold"]), (None, ["warm"])])
def test_orphans_are_moved_or_taken_away_and_history_keeps_them(project, tone, target, left):
    saved = save_task(project, with_outcomes(tone, (1, "warm"), (2, "cold")), {"icy": target})
    assert shown(project, tone) == left
    assert [saved.show(rating.value) for rating in list(project.ratings.history())[:3]] == ["warm", "icy", "icy"]


def test_a_moved_label_stays_blind_and_its_later_change_stays_the_latest(project, tone):
    ann = project.annotators.find("ann").rater
    project.ratings.expose(ann, [2], tone.id, to_judge=True)
    add_labels(project, tone, "ann", {2: "warm"})
    saved = save_task(project, with_outcomes(tone, (1, "warm"), (2, "cold")), {"icy": "cold"})
    values = {blind: dict(project.frames.labels(saved, blind=blind)["row", "value"].rows()) for blind in (True, False)}
    assert (saved.show(values[True][2]), saved.show(values[False][2])) == ("cold", "warm")


def test_a_judge_that_can_be_asked_again_keeps_its_answers_as_given(project, tone):
    version = project.judges.save("llm", LlmSpec(model="m"), [tone])
    project.ratings.add([Rating(1, tone.id, version.rater, tone.encode("icy"), role="answer", version=version.id)])
    save_task(project, with_outcomes(tone, (1, "warm"), (2, "cold")), {"icy": "cold"})
    assert stored_ratings(project, "tone")["r1", "llm"] == "icy"


def test_removing_a_multi_label_outcome_keeps_the_rest_of_each_label(project):
    add_rows(project, 2)
    flaws = project.tasks.save(FLAWS)
    add_labels(project, flaws, "ann", [("rude", "long"), ("wrong",)])
    save_task(project, with_outcomes(flaws, (1, "rude")), {"long": None, "wrong": "rude"})
    assert shown(project, flaws) == ["rude", "rude"]


def test_narrowing_a_scale_orphans_what_falls_off_it(project):
    add_rows(project, 3)
    quality = project.tasks.save(QUALITY)
    add_labels(project, quality, "ann", [1, 2, 5])
    edited = quality.model_copy(update={"kind": Scale(min=1, max=3, step=2)})
    assert list(orphans(project, edited)) == ["2", "5"]
    save_task(project, edited, {"2": None, "5": "3"})
    assert shown(project, quality) == ["1", "3"]


def test_a_rated_task_cannot_change_its_kind(project, tone):
    with pytest.raises(InputError, match="Add a new task"):
        save_task(project, tone.model_copy(update={"kind": Scale(min=1, max=3)}))


def test_each_label_knows_the_guidelines_that_it_was_given_under(project, tone):
    save_task(project, tone.model_copy(update={"guidelines": "Mind sarcasm."}))
    add_labels(project, tone, "bob", ["warm"])
    for _ in range(2):
        save_general_guidelines(project, "Read it all.")
    add_labels(project, tone, "cy", ["warm"])
    assert [rating.guidelines_version for rating in project.ratings.of_rows([1])] == [1, 2, 3]
    assert guideline_versions(project, tone) == [
        (1, "", ""),
        (2, "", "Mind sarcasm."),
        (3, "Read it all.", "Mind sarcasm."),
    ]


def test_a_second_tab_saves_only_what_it_changed(project, tone):
    save_edit(project, tone, with_outcomes(tone, (1, "kind"), (2, "cold"), (3, "icy"), (None, "odd")))
    save_edit(project, tone, tone.model_copy(update={"goals": Goals(failure=3)}))
    save_edit(project, tone, tone.model_copy(update={"guidelines": "Mind sarcasm."}))

    task = project.tasks.get("tone")
    assert (task.kind.names, task.failure, task.guidelines) == (["kind", "cold", "icy", "odd"], "icy", "Mind sarcasm.")


def test_two_edits_of_one_part_are_not_settled_unasked(project, tone):
    first, second = (tone.model_copy(update={"guidelines": text}) for text in ("First.", "Second."))
    save_edit(project, tone, first)
    with pytest.raises(InputError, match="changed elsewhere"):
        save_edit(project, tone, second)
    assert save_edit(project, tone, second, insist=["guidelines"]).guidelines == "Second."

    known = [(each.id, each.name) for each in tone.kind.outcomes]
    save_edit(project, tone, with_outcomes(tone, *known, (None, "odd")))
    with pytest.raises(InputError, match="possible answers"):
        save_edit(project, tone, with_outcomes(tone, *known, (None, "flat")), insist=["kind"])

    project.tasks.delete(tone)
    with pytest.raises(InputError, match="was deleted"):
        save_edit(project, tone, second)

    opened = project.about.annotation_prompt
    save_general_guidelines(project, "First.", opened)
    with pytest.raises(InputError, match="changed elsewhere"):
        save_general_guidelines(project, opened, opened)
    assert project.about.annotation_prompt == "First."


def test_a_removed_outcome_takes_only_its_own_goals(project, tone):
    bars = tuple(Goal(figure="recall", outcome=key, bar=0.8) for key in (1, 2))
    tone = project.tasks.save(tone.model_copy(update={"goals": Goals(failure=2, bars=bars)}))

    saved = save_edit(project, tone, with_outcomes(tone, (1, "warm"), (3, "icy")))

    assert (saved.failure, saved.bars) == (None, {"recall:warm": 0.8})
