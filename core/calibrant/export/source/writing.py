"""Puts an exported judge together."""

import re
import textwrap
from collections.abc import Sequence
from importlib.metadata import version as release
from typing import Any

from calibrant.analysis.evidence import Evidence
from calibrant.errors import InputError
from calibrant.export.source.inlining import Inlined, module_source
from calibrant.export.source.literals import WIDTH, literal
from calibrant.judging.consent import consent_needed
from calibrant.judging.plan import as_it_would_run
from calibrant.llm.client import TIMEOUT, ways_for
from calibrant.models import Judge, JudgeSpec, JudgeVersion
from calibrant.monitoring.logs import columns_read
from calibrant.names import counted, quote
from calibrant.store import Project
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text

BLOCK = re.compile(r"^    if WITH_(\w+):\n((?:        .*\n)+)", re.MULTILINE)


def judge_source(project: Project, judge: Judge) -> str:
    if judge.version.spec.kind == "imported":
        raise InputError(f"{quote(judge.id)} was imported from a file of answers, so it has no source.")
    if warning := consent_needed(judge):
        raise InputError(f"{warning} Agree to that on the Judges page first.")
    judge = as_it_would_run(project, judge)
    features, data = _features(project, judge.version), _data(project, judge)
    runner = BLOCK.sub(
        lambda block: textwrap.indent(textwrap.dedent(block[2]), "    ") if block[1] in features else "",
        module_source("calibrant.export.source.runner"),
    )
    inlined = Inlined(runner, ["evaluate"], _unused_kinds(judge.version), given=data)
    used = "\n".join(f"{name} = {literal(value)}" for name, value in data.items() if name in inlined.given)
    sections = (f"{_rule(title)}\n\n{code}\n" for title, code in [("The judge", used), *inlined.sections()])
    return "\n\n".join([f"{_header(project, judge.version, features)}\n\n{inlined.imports}\n", *sections])


def examples_held(version: JudgeVersion) -> int:
    return len(_recipe(version.spec).get("examples", ()))


def _recipe(spec: JudgeSpec) -> dict[str, Any]:
    """As plain data, without the parts that it lacks."""
    return {part: value for part, value in (spec.model_dump(mode="json")["recipe"] or {}).items() if value}


def _features(project: Project, version: JudgeVersion) -> set[str]:
    spec = version.spec
    has = {
        "MODEL": spec.kind == "llm",
        "WEIGHTS": spec.kind == "local",
        "EXAMPLES": examples_held(version),
        "CALIBRATION": "calibration" in _recipe(spec),
        "BOTH_ORDERS": spec.both_orders,
        "RENAMES": _dumped(_as_named_now(project, version)) != _dumped(version.tasks),
    }
    return {name for name, present in has.items() if present}


def _data(project: Project, judge: Judge) -> dict[str, Any]:
    version, spec, connection = judge.version, judge.version.spec, judge.connection
    recipe = _recipe(spec)
    request = {
        "model": f"{spec.llm_client}/{spec.model}",
        "api_base": spec.api_base,
        "temperature": spec.temperature,
        "max_tokens": spec.max_tokens,
        "timeout": connection.timeout or TIMEOUT,
    }
    return {
        "REQUEST": {name: value for name, value in request.items() if value is not None},
        "KEY_VARIABLE": connection.api_key_env,
        "HEADERS": connection.extra_headers,
        "METHODS": ways_for(spec, xml=not any(isinstance(task.kind, MultiLabel) for task in version.tasks)),
        "COLUMNS": columns_read(project.layout, version),
        "INPUTS": spec.inputs,
        "OUTPUTS": spec.outputs,
        "SPLIT_CHATS": spec.split_chats,
        "SIDES": spec.both_orders,
        "TASKS": _dumped(version.tasks),
        "RENAMED_TASKS": _dumped(_as_named_now(project, version)),
        "PROMPT": spec.prompt,
        "GUIDELINES": tuple(recipe.pop("guidelines", ())),
        "RECIPE": recipe,
    }


def _as_named_now(project: Project, version: JudgeVersion) -> list[Task]:
    now = {task.id: task for task in project.tasks.all()}
    return [now[task.id] for task in version.tasks]


def _dumped(tasks: Sequence[Task]) -> list[dict[str, Any]]:
    return [task.model_dump(mode="json", include={"id", "name", "kind", "required"}) for task in tasks]


def _unused_kinds(version: JudgeVersion) -> dict[str, str]:
    """Shorter source for the kinds of task that this judge is not asked."""
    used = {type(task.kind) for task in version.tasks}
    source = {
        kind.__name__: f'class {kind.__name__}:\n    """This judge has no such task."""'
        for kind in (Choice, MultiLabel, Scale, Text)
        if kind not in used
    }
    return source | {"Kind": f"Kind = {' | '.join(sorted(kind.__name__ for kind in used))}"}


def _header(project: Project, version: JudgeVersion, features: set[str]) -> str:
    spec, examples = version.spec, examples_held(version)
    packages = ["litellm"] * ("MODEL" in features) + ["pydantic"]
    if features & {"EXAMPLES", "WEIGHTS"}:
        packages += ["numpy", "fastembed"]
    elif "CALIBRATION" in features:
        packages += ["numpy"]
    lines = [
        # Python looks for the file's encoding in its first two lines, so those hold none of the user's text.
        "A judge that runs on its own. Its data comes first, then the code that Calibrant runs, then evaluate().",
        "",
        f"Judge:    {version.judge}, version {version.number}, from the project {project.name}",
        f"Model:    {f'{spec.llm_client}/{spec.model}' if spec.kind == 'llm' else 'a linear model on embeddings'}",
        f"Needs:    pip install {' '.join(packages)}",
        f"Use:      evaluate(**row), where row holds {columns_read(project.layout, version)}",
        f"Holds:    no key, and {counted(examples, 'labelled example') if examples else 'no labelled examples'}",
        f"Made by:  Calibrant {release('calibrant')}",
        "",
        *_scores(project, version),
        *textwrap.wrap(project.about.notice, WIDTH - 2),
    ]
    # A line break in a name must not end the comment.
    return "\n".join(f"# {''.join(c if c.isprintable() else ' ' for c in line)}".rstrip() for line in lines)


def _scores(project: Project, version: JudgeVersion) -> list[str]:
    rows = "sealed rows, which it did not learn from" if version.spec.recipe else "labelled rows (it learned from none)"
    lines = [f"Agreement with people on {rows}, with 95% intervals:"]
    for task in (task for task in project.tasks.all() if task.id in version.answers_under):
        evidence = Evidence(project, task)
        reference = evidence.reference_for(version)
        metrics = ["text_similarity"] if isinstance(task.kind, Text) else None  # the other one downloads a model
        scores = reference.scores(evidence.answers(version), rater=version.judge, metrics=metrics)
        if not any(score.value is not None for score in scores if score.metric != "coverage"):
            lines.append(f"  {task.name}: not measured yet")
            continue
        lines.append(f"  {task.name}, on {counted(scores[0].rows, 'row')}:")
        lines += [f"    {score.title}: {score.text}" for score in scores if score.value is not None]
    return lines


def _rule(title: str) -> str:
    return f"# -- {title} ".ljust(WIDTH, "-")
