"""Judges: add a judge, tune its prompt on the workbench, and launch and watch runs."""

import streamlit as st

from calibrant.judging.drafting import edits_of
from calibrant.models.judges import FunctionSpec
from calibrant.ui.context import current_project, empty_state, end_page, page_link
from calibrant.ui.judges.answers import answers_section
from calibrant.ui.judges.drafts import has_unsaved_changes
from calibrant.ui.judges.editing import ask_to_delete, judge_form, versions_section
from calibrant.ui.judges.function import function_section, how_to_add, is_trusted
from calibrant.ui.judges.launching import run_section
from calibrant.ui.judges.listing import all_judges_section, choose_judge, has_consent, judge_summary
from calibrant.ui.judges.prompt import prompt_section
from calibrant.ui.judges.watching import ended_runs_section, live_runs_section
from calibrant.ui.judges.workbench import workbench_section
from calibrant.ui.monitoring.run_eval import run_eval_section

st.title("Judges")
project = current_project()
if not project.rows.count():
    empty_state("No rows yet", "A judge is a model with a prompt. It needs rows to judge.", "data", "Upload rows")
if not project.tasks.all():
    empty_state("No tasks yet", "A judge answers the same questions as people do.", "tasks", "Define a task")

running = live_runs_section(project)
judges = project.judges.all()

if not judges or "add" in st.query_params:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Add a judge**: a model with a prompt, which labels the same rows as people.", width="stretch")
        if judges:
            st.button("Cancel", on_click=st.query_params.from_dict, args=({"project": project.name},))
    if added := judge_form(project):
        st.query_params.from_dict({"project": project.name, "judge": added.id})
        st.rerun()
    how_to_add(project)
    end_page()

with st.container(horizontal=True, vertical_alignment="center"):
    judge = choose_judge(judges)
    st.button("Add a judge", icon=":material/add:", on_click=st.query_params.update, kwargs={"add": "1"})
    if st.button("Delete", icon=":material/delete:", type="tertiary"):
        ask_to_delete(project, judge)
judge_summary(project, judge, judge.id in running)

spec = judge.version.spec
offered = {
    "Run": spec.runnable,
    "Workbench": True,
    "Prompt": spec.calls_model,
    "Function": isinstance(spec, FunctionSpec),
    "Answers": True,
    "Settings": spec.calls_model,
    "Run Eval": spec.runnable,
    "All judges": True,
}
names = [name for name, applies in offered.items() if applies]
key = f"judges:{spec.kind}:{judge.rater}"
if key not in st.session_state:  # a reload stays on its tab, and a draft is where its author left it
    wanted = st.query_params.get("tab", "Workbench" if edits_of(project, judge) else "")
    # The workbench shows labels, so it opens only when it is asked for.
    st.session_state[key] = wanted if wanted in names else next(name for name in names if name != "Workbench")
drawn = st.tabs(names, key=key, on_change=lambda: st.query_params.update(tab=st.session_state[key]))
tabs = dict(zip(names, drawn, strict=True))
name = next(name for name, tab in tabs.items() if tab.open)

with tabs[name]:
    with st.container():
        if name != "Settings" and has_unsaved_changes(project, judge):
            st.info("Your changes under Settings are kept, but not used until you save them.", icon=":material/edit:")
    if name == "Run" and has_consent(project, judge) and is_trusted(project, judge):
        run_section(project, judge, busy=judge.id in running)
        ended_runs_section(project, judge, busy=judge.id in running)
    elif name == "Workbench" and has_consent(project, judge):
        workbench_section(project, judge)
    elif name == "Prompt":
        prompt_section(project, judge)
    elif name == "Function":
        function_section(project, judge)
    elif name == "Answers":
        answers_section(project, judge)
    elif name == "Settings" and spec.aligned:
        st.markdown("This judge was built from labels. Its model, guidelines and versions are on the Align page.")
        page_link("align", "Go to Align")
    elif name == "Settings" and has_consent(project, judge):
        st.caption("A change that shapes answers makes a new version. The old one keeps its answers.")
        if saved := judge_form(project, judge):
            st.toast(f"Saved. Version {saved.version.number} is in use.", icon=":material/check:")
            st.rerun()
        versions_section(project, judge)
    elif name == "Run Eval":
        run_eval_section(project, judge)
    elif name == "All judges":
        all_judges_section(project, judges)
