"""Making and revoking annotators' personal links."""

import json

import streamlit as st

from calibrant.annotation.team import revoke_invite
from calibrant.server.access import Access
from calibrant.store import Project
from calibrant.ui.context import MADE_FIRST_INVITE, deployment
from calibrant.ui.text import md, refusals


def invites_section(project: Project) -> None:
    access = Access(deployment())
    st.caption("A personal link opens the Annotate page of this project, under that person's name, and nothing else.")
    if not deployment().shared:
        st.info(
            "Only this machine can reach the server now. To let others in, start it with `--host 0.0.0.0` or "
            "`--public-url`. Once a link exists, everyone signs in, on this machine too.",
            icon=":material/lan:",
        )
    with (
        st.form("invite", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Name of the person to invite", width=320)
        submitted = st.form_submit_button("Make invite link", icon=":material/link:")
    if submitted:
        with refusals():
            _invite(access, project, name)
    for invite in project.tokens.active("invite"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(invite.name, width=320)
            st.button("Revoke", key=f"revoke-{invite.id}", on_click=revoke_invite, args=(project, invite.name))


def _invite(access: Access, project: Project, name: str) -> None:
    was_open = not access.sign_in_needed
    link = access.invite(project, name)
    if was_open:
        _keep_owner_signed_in(access)
    st.success(f"Send this link to {md(name)}. It is shown only now, and replaces any earlier link of theirs.")
    st.code(link, language=None, wrap_lines=True)


def _keep_owner_signed_in(access: Access) -> None:
    """The first invite turns sign-in on, which must not lock out the person who made it."""
    st.session_state[MADE_FIRST_INVITE] = True
    path = access.owner_path()
    print(f"Sign-in is now needed. Owner link (keep it to yourself): {access.deployment.url}{path}", flush=True)
    st.html(f"<script>fetch({json.dumps(path)})</script>", unsafe_allow_javascript=True)
