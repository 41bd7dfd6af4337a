"""A project from elsewhere names addresses that its new owner never chose. No key goes there unasked.

This is the one rule: nothing else reads `Connection.confirmed`. `project.judges.confirm` records that the user agreed.
"""

from calibrant.llm.keys import secrets_sent
from calibrant.models import Connection, Judge, JudgeSpec
from calibrant.names import quote


def consent_needed(judge: Judge, *, unattended: bool = False) -> str | None:
    """What the user has to agree to, if anything, before this judge is called."""
    return consent_to_call(judge.version.spec, judge.connection, f"its judge {quote(judge.id)}", unattended=unattended)


def consent_to_call(
    spec: JudgeSpec, connection: Connection, who: str = "its judge", *, unattended: bool = False
) -> str | None:
    """An address that is sent no key needs none. Nor does the provider's own, unless nobody has asked for the call."""
    if connection.confirmed or not spec.calls_model:
        return None
    if secrets := " and ".join(secrets_sent(spec.llm_client, spec.api_base, connection)):
        return f"This project came from elsewhere, and {who} sends {secrets} to {spec.api_base}."
    if unattended and spec.api_base is None:
        return f"This project came from elsewhere, and {who} would spend your {spec.llm_client} credit unasked."
    return None
