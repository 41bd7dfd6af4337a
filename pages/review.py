"""Settle rows on which people, or people and a judge, disagree."""

import streamlit as st

from calibrant.annotation.review_queues import find_disputes
from calibrant.judging.roster import judges_with_answers
from calibrant.store import Depends
from calibrant.ui.context import cached, current_project, empty_state, onlooker
from calibrant.ui.review.queues import queue_section

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Review")
project = current_project()

tasks = {task.name: task for task in project.tasks.all()}
if not tasks:
    empty_state("There is nothing to review yet", "Define a task, and have people label it.", "tasks", "Define a task")
if not project.annotators.all():
    why = "Ties, disagreements and flagged rows come here once people have labelled."
    empty_state("There is nothing to review yet", why, "annotate", "Label rows")

with heading:
    asked = st.query_params.get("task")
    task = tasks[st.selectbox("Task", tasks, index=list(tasks).index(asked) if asked in tasks else 0, width=220)]
    judges = {judge.id: judge for judge in judges_with_answers(project, task)}
    judge = judges.get(st.selectbox("Judge", judges, width=220) if len(judges) > 1 else next(iter(judges), ""))

key, depends = ("disputes", task.id, judge and judge.version.id), Depends("labels", "answers", task=task.id)
disputes = cached(project, key, lambda: find_disputes(project, task, judge), depends)
queue_section(project, onlooker(project).reviewer(project), task, judge, disputes)
