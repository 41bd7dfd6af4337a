"""What the Agreement page shows under its verdict, one section at a time."""

from functools import partial

import streamlit as st

from calibrant import charts, palette
from calibrant.analysis.cheapest import Cheapest
from calibrant.analysis.leaderboard import leaderboard
from calibrant.analysis.length import length_check
from calibrant.analysis.people import annotator_names
from calibrant.analysis.slices import slices
from calibrant.metrics import metric_named
from calibrant.report import tables
from calibrant.ui.agreement.choices import Chosen
from calibrant.ui.agreement.mistakes import picture_section
from calibrant.ui.agreement.rows import rows_section
from calibrant.ui.agreement.tables import scores_table, show_chart, show_table
from calibrant.ui.text import md

ALT_TEST = (
    "Each annotator in turn competes with the judge at matching a row's other annotators; a tie is a win for both. "
    "The judge passes if it is shown to trail at least half of them by less than ε."
)


def mistakes_section(chosen: Chosen) -> None:
    judge = chosen.assessment
    if judge.picture or judge.reference.form.has_classes:
        picture_section(
            chosen.project, judge.reference, judge.answers, "agreement", judge.version, picture=judge.picture
        )
    elif st.toggle("List the rows, with the answers least like the labels first"):
        rows = chosen.kept("furthest", lambda: judge.reference.furthest_rows(judge.answers))
        rows_section(chosen.project, chosen.study.task, rows, "furthest", judge.version)


def pick_metric(chosen: Chosen, key: str) -> str:
    reference = chosen.assessment.reference
    names = reference.metric_names
    key = f"{key}:{reference.task.id}:{reference.lead.name}"  # so that each task opens on its own lead measure
    return st.selectbox(
        "Metric", names, format_func=lambda name: metric_named(name).title, key=f"metric:{key}", width=220
    )


def leaderboard_section(chosen: Chosen) -> None:
    study, named, places = chosen.study, st.container(), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        metric = pick_metric(chosen, "leaderboard")
        st.caption(metric_named(metric).explanation)
    for board in chosen.kept(("leaderboard", metric), lambda: leaderboard(study.evidence, metric)).boards:
        if board.title:
            places.markdown(f"**{board.title}**")
        chart, figures = places.columns([4, 5], gap="medium")
        with chart:
            show_chart(charts.leaderboard_figure(board, study.who), f"leaderboard{board.title}")
        with figures:
            table = partial(tables.leaderboard_table, chosen.project, board)
            show_table(chosen.kept(("costs", metric, board.title), table, "calls"))
            st.caption(board.note)
    if len(study.judges) > 1:
        cheapest = chosen.kept("cheapest", lambda: Cheapest(study, chosen.assessment.epsilon), "calls")
        (named.success if cheapest.judge else named.info)(md(cheapest.sentence), icon=":material/savings:")


def scores_section(chosen: Chosen) -> None:
    judge = chosen.assessment
    with st.spinner("Scoring…"):
        wait = "The first time, it takes up to a minute. Its embeddings are then kept in the project."
        asked = [each for each in judge.passed_over if st.toggle(f"Work out {each.title.lower()}", help=wait)]
        scores_table(judge.summary_with(asked), judge.who)
    if judge.has_outcomes:
        st.markdown("**For each outcome**")
        show_table(tables.outcomes_table(judge.outcome_scores))
        figures = dict.fromkeys(score.metric.partition(":")[0] for score in judge.outcome_scores)
        st.caption(" ".join(f"**{each.title}:** {each.explanation}" for each in map(metric_named, figures)))
    if judge.second_figures:
        st.markdown("**Reported apart**")
        show_table(tables.scores_table(judge.second_figures, judge.who, explained=False))


def alt_test_section(chosen: Chosen) -> None:
    test = chosen.assessment.alt_test
    if test.winning_rate is None:
        st.info(md(test.missing), icon=":material/group_add:")
        st.caption(ALT_TEST)
        return
    chart, people = st.columns(2, gap="medium")
    with chart:
        show_chart(charts.epsilon_figure(test.curve(), test.epsilon), "epsilon")
        st.caption(ALT_TEST)
    with people:
        rate, advantage = chosen.assessment.alt_test_scores
        st.markdown(
            f"Winning rate **{rate.text}** at ε = {test.epsilon:g}; advantage **{advantage.text}**.",
            help=metric_named(advantage.metric).explanation,
        )
        show_table(tables.annotators_table(test, annotator_names(chosen.project)))
        st.caption("The rate itself passes or fails. Its range is over annotators, so it is wide where they are few.")


def slices_section(chosen: Chosen) -> None:
    judge, layout = chosen.assessment, chosen.project.layout
    columns = sorted(layout.columns, key=lambda name: name in layout.inputs + layout.outputs)
    with st.container(horizontal=True):
        column = st.selectbox("Slice by", columns, width=220)
        metric = pick_metric(chosen, "slices")
    found = chosen.kept(("slices", column, metric), lambda: slices(judge, column, metric)) if column else []
    if not found:
        st.caption("There is nothing to slice until some rows are labelled.")
        return
    chart, figures = st.columns(2, gap="medium")
    with chart:
        colours = [palette.BAD if each.weak else palette.PRIMARY for each in found]
        overall = chosen.kept(("overall", metric), lambda: judge.reference.score(judge.answers, metric))
        show_chart(
            charts.interval_figure([(each.name, each.score) for each in found], overall, "all rows", colours), "slices"
        )
    with figures:
        show_table(tables.slices_table(column, found, judge.who))
    rows = {each.name: each.rows for each in found}
    if name := st.selectbox("List a slice's rows, worst first", list(rows), index=None, width=300):
        worst = judge.reference.only(rows[name]).furthest_rows(judge.answers)
        rows_section(chosen.project, chosen.study.task, worst, "slice", judge.version)


def length_section(chosen: Chosen) -> None:
    check = chosen.kept("length", lambda: length_check(chosen.assessment))
    (st.warning if check.biased else st.info)(md(check.sentence), icon=":material/straighten:")
    if check.leans:
        show_table(tables.length_table(check, chosen.assessment.who))
        st.caption("Long outputs may really be better, so the check is on the judge's difference from the labels.")


def compare_section(chosen: Chosen) -> None:
    judge, evidence = chosen.assessment, chosen.study.evidence
    others = {f"{version.judge}, version {version.number}": version for version in chosen.study.rivals(judge.version)}
    if not others:
        st.info("There is nothing to compare with until there is a second judge, or a second version of this one.")
        return
    with st.container(horizontal=True):
        other = others[st.selectbox("Compare with the judge", list(others), width=320)]
        metric = pick_metric(chosen, "compare")
    same = other.judge == judge.name
    names = [f"{version.judge}{f' version {version.number}' * same}" for version in (judge.version, other)]
    reference, answers = evidence.reference_for(other, judge.reference), evidence.answers(other)
    difference = chosen.kept(
        ("compare", other.id, metric), lambda: reference.difference(judge.answers, answers, metric, names)
    )
    st.markdown(md(difference.told(reference.counting)))
    if difference.gain.value is None:
        return
    show_chart(
        charts.interval_figure([(each.rater, each) for each in (difference.first, difference.second)]), "compare"
    )
    closer = chosen.kept(("closer", other.id), lambda: reference.changed_rows(judge.answers, answers))
    side = st.pills(
        "List the rows on which", (0, 1), format_func=lambda i: md(f"{names[i]} is closer ({len(closer[i]):,})")
    )
    if side is not None:
        rows_section(chosen.project, evidence.task, closer[side], "closer", judge.version, {names[1]: answers})
