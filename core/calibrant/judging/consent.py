"""A project from elsewhere names addresses that its new owner never chose. No key goes there unasked."""

from calibrant.llm.keys import secrets_sent
from calibrant.models import Judge
from calibrant.names import quote


def consent_needed(judge: Judge) -> str | None:
    """What the user has to agree to, if anything. `project.judges.confirm` records that they did."""
    spec = judge.version.spec
    if judge.connection.confirmed or spec.kind != "llm":
        return None
    if secrets := " and ".join(secrets_sent(spec.llm_client, spec.api_base, judge.connection)):
        return f"This project came from elsewhere, and its judge {quote(judge.id)} sends {secrets} to {spec.api_base}."
    return None
