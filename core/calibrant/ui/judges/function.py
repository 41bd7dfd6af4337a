"""Python functions on the Judges page, which can show and run them, but neither add nor trust one."""

import shlex

import streamlit as st

from calibrant.judging.functions.trust import edited_since, function_of, listing, trust_needed
from calibrant.models import Judge
from calibrant.store import Project
from calibrant.ui.text import md

LONGEST_SHOWN = 100_000


def function_section(project: Project, judge: Judge) -> None:
    spec = function_of(judge)
    if is_trusted(project, judge) and (remark := edited_since(project, spec)):
        st.info(md(remark), icon=":material/edit:")
    st.caption("This copy is what runs, without comments. To change it, edit your own code and add the judge again.")
    source = listing(spec)
    cut = "\n# … `calibrant source` prints the rest." if len(source) > LONGEST_SHOWN else ""
    st.code(source[:LONGEST_SHOWN] + cut, "python", wrap_lines=True)


def is_trusted(project: Project, judge: Judge) -> bool:
    """True for every other kind of judge. Says what to do where it is not."""
    if not trust_needed(project, judge):
        return True
    st.warning(
        "This judge is Python code that nobody has added or trusted on this machine, so it does not run. A page cannot "
        "trust it. In a terminal on the machine that serves this page, this command shows the code and asks:",
        icon=":material/shield:",
    )
    st.code(shlex.join(["calibrant", "trust", str(project.place), judge.id]), "bash", wrap_lines=True)
    return False


def how_to_add(project: Project) -> None:
    with st.expander("Or use a Python function"):
        st.markdown("A page cannot add code. On this machine, write the function in `checks.py`:")
        st.code('def has_link(**row):\n    return "fail" if "http" in str(row) else "pass"', "python")
        st.markdown("It returns one of your task's answers. Name it in a `judges.yaml` beside that file, and run it:")
        st.code("judges:\n  - id: no-links\n    python: checks:has_link", "yaml")
        st.code(shlex.join(["calibrant", "run", str(project.place), "--judges", "judges.yaml"]), "bash")
