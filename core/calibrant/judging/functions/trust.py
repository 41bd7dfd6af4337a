"""Which source this machine's user has added or trusted. It is kept outside every project, so no copy carries it."""

import hashlib
import json
import os
import shlex
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from calibrant.disk import write_whole
from calibrant.errors import InputError
from calibrant.judging.functions.modules import from_files
from calibrant.models import Frozen, FunctionSpec, Judge
from calibrant.names import quote
from calibrant.store import Project

VARIABLE = "CALIBRANT_TRUST_DIR"


class Origin(Frozen):
    folder: Path
    """Where it runs, and finds any data that it reads."""
    added: bool
    """Its files were read from there."""


class _Record(Frozen):
    origins: dict[str, Origin]
    """By project, the newest last. Two projects may hold one source, beside different data."""


def grant(project: Project, spec: FunctionSpec, origin: Origin) -> None:
    origins = _origins(spec)
    if origins.get(key := str(project.place)) != origin:
        origins = {other: known for other, known in origins.items() if other != key} | {key: origin}
        write_whole(_file(spec), _Record(origins=origins).model_dump_json().encode())


def trust(project: Project, judge: Judge) -> None:
    """The user's yes to this very version. Only commands and Python may call this."""
    spec = function_of(judge)
    if origin_of(project, spec) is None:
        grant(project, spec, Origin(folder=Path.cwd(), added=False))


def function_of(judge: Judge) -> FunctionSpec:
    if not isinstance(spec := judge.version.spec, FunctionSpec):
        raise InputError(f"{quote(judge.id)} is not a Python function, so it has no code to trust.")
    return spec


def origin_of(project: Project, spec: FunctionSpec) -> Origin | None:
    """None for source that may not run."""
    origins = _origins(spec)
    return origins.get(str(project.place)) or next(reversed(origins.values()), None)


def trust_needed(project: Project, judge: Judge) -> str | None:
    if not isinstance(spec := judge.version.spec, FunctionSpec) or origin_of(project, spec):
        return None
    return (
        f"{quote(judge.id)} is Python code that nobody has added or trusted on this machine, so it does not run. "
        f"To read it and trust it, use `calibrant trust PROJECT {shlex.quote(judge.id)}`."
    )


def edited_since(project: Project, spec: FunctionSpec) -> str | None:
    """A remark, where the files that the source was read from no longer say the same."""
    if not (spec.module and (origin := origin_of(project, spec)) and origin.added):
        return None
    with suppress(InputError, OSError):
        if from_files(origin.folder, spec.module, spec.function).files != spec.files:
            return (
                f"The source of {spec.model_name} has been edited since this version was added, and the version runs "
                "as it was. To use the edit, add the judge again, as `calibrant run --judges` does."
            )
    return None


def listing(spec: FunctionSpec) -> str:
    """All that would run, with no character that could make a terminal show something else."""
    text = "\n".join(f"# ---- {path!r}\n{source}" for path, source in spec.files.items())
    text += f"\n# ---- Calls {spec.model_name!r}\n"
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def _file(spec: FunctionSpec) -> Path:
    digest = hashlib.sha256(json.dumps([spec.module, spec.function, spec.files], sort_keys=True).encode()).hexdigest()
    folder = os.environ.get(VARIABLE) or "~/.calibrant/trusted"
    try:
        return Path(folder).expanduser() / f"{digest}.json"
    except RuntimeError:
        raise InputError(f"This user has no home folder in which to keep trust. Name one in {VARIABLE}.") from None


def _origins(spec: FunctionSpec) -> dict[str, Origin]:
    try:
        return _Record.model_validate_json(_file(spec).read_bytes()).origins
    except (OSError, ValidationError):
        return {}
