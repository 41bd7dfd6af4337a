from calibrant.alignment.preview import shown_prompt
from calibrant.llm.messages import text_of
from tests.support.aligning import fill, number_in
from tests.support.builders import add_labels
from tests.support.minilm import needs_minilm


@needs_minilm
def test_a_label_is_not_blind_on_a_row_that_the_prompt_showed_as_an_example(project, build):
    task, ann = fill(project, 30), project.annotators.ensure("ann")
    messages = shown_prompt(project, lambda: ann.rater, build(project).version, project.rows.get([1])[0])
    examples = {number_in(text_of(message)) for message in messages[1:-1:2]}
    add_labels(project, task, "ann", ["good"] * 30)
    assert examples
    assert {r.row for r in project.ratings.history() if r.role == "label" and not r.blind} == examples
