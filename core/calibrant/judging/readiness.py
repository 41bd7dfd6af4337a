"""Whether this process can call a judge. Keys and trust are each machine's own."""

from calibrant.errors import InputError
from calibrant.judging.consent import consent_to_call
from calibrant.judging.functions.trust import trust_needed
from calibrant.judging.members import members_of
from calibrant.llm.keys import Credentials
from calibrant.models import Connection, JudgeSpec, JudgeVersion
from calibrant.store import Project


def check_judge(project: Project, version: JudgeVersion) -> None:
    """Raises a refusal that says what is lacking, for it or for one of its members."""
    for judge in map(project.judges.at, (version, *members_of(project, version.spec))):
        if cause := trust_needed(project, judge):
            raise InputError(cause)
        check_model(judge.version.spec, judge.connection)


def check_model(spec: JudgeSpec, connection: Connection) -> None:
    if warning := consent_to_call(spec, connection):
        raise InputError(f"{warning} Agree to that on the Judges page.")
    if spec.calls_model:
        Credentials.find(spec.llm_client, spec.api_base, connection, {})
