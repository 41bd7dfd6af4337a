import pytest

from calibrant.errors import FileError
from calibrant.files import Upload, read_yaml
from calibrant.projects.task_config import TaskConfig

HEAD = "response_columns: [answer]\ntask_schemas:\n"


def config(text, encoding="utf-8"):
    return read_yaml(Upload("task.yaml", text.encode(encoding)), TaskConfig)


def test_outcomes_and_names_stay_as_typed():
    read = config(HEAD + "  on: [yes, no, 1, 007, 1.10, null, True, 12:30]\n  2: null\nstructured_outputs_fallback: no")
    assert read.task_schemas == {"on": ["yes", "no", "1", "007", "1.10", "null", "True", "12:30"], "2": None}
    assert read.structured_outputs_fallback is False


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_and_line_ends(encoding):
    text = HEAD + "  a: [très bien, raté]\nannotation_prompt: |\n  One.\n  Two.\n"
    read = config(text.replace("\n", "\r\n"), encoding)
    assert (read.task_schemas["a"], read.annotation_prompt) == (["très bien", "raté"], "One.\nTwo.\n")


def test_anchors_and_merges_work():
    read = config(HEAD + "  a: &five {min: 1, max: 5}\n  b: {<<: *five, max: 7}\n")
    assert (read.task_schemas["b"].min, read.task_schemas["b"].max) == (1, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "respone_columns: [a]\ntask_schemas: {a: null}",
            'line 1: "respone_columns" is not a known key. Did you mean "response_columns"?',
        ),
        (HEAD + "  a:\n    min: 1\n    max: 5\n    stpe: 1", 'line 6: "stpe" is not a known key. Did you mean "step"?'),
        (HEAD + "  a: {outcome: [x]}", 'line 3: "outcome" is not a known key. Did you mean "outcomes"?'),
        (HEAD + "  a: {min: 1}", 'line 3: The key "max" is missing.'),
        (HEAD + "  a: {min: 5, max: 1}", "line 3: A scale's minimum (5) must be below its maximum (1)."),
        (HEAD + "  a: [x, X]", 'line 3: The outcome "X" is listed twice'),
        (HEAD + "  a: good, bad", 'line 3: "a" must be [a, b] for a choice'),
        (HEAD + "  a: [x, y]\n  a: [z, y]", 'line 4: The key "a" stands twice'),
        (HEAD + "  tone: [x, y]\nrequired_tasks: [ton]", 'Did you mean "tone"?'),
        (HEAD + "  a: {outcomes: [x]}\nanswering_method: xml", 'cannot answer the multi-label task "a"'),
        (HEAD + "\ta: [x, y]", "Use spaces, not tabs"),
        ("- a", '"key: value" lines'),
        ("a: &loop [*loop]", "nested more than 50 deep"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "100,000 values"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(FileError) as refusal:
        config(text)
    assert message in str(refusal.value)
