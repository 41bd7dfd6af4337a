"""The tabs under the verdict."""

from collections.abc import Callable, Mapping

import streamlit as st

from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.agreement.choices import Chosen
from calibrant.ui.context import current_project
from calibrant.ui.fragments import fragment
from calibrant.ui.jobs import embedding_progress

Sections = Mapping[str, Callable[[Chosen], None]]

OPEN_TAB = "agreement:section"
MANY_RATINGS = 100_000
"""With fewer, the whole page is worked out again before anyone notices."""
BEHIND = "Ratings have come in since these figures were worked out."


class Tabs:
    """Make it before the verdict.

    In a large project, a click in the tabs keeps the verdict's study, and says so if ratings have come in. Otherwise
    each click would wait for the verdict again, for as long as anyone labels.
    """

    def __init__(self, project: Project, task: Task) -> None:
        self._project, self._ratings = project, Depends("labels", "answers", task=task.id)
        self._marks = project.settings.marks()

    def show(self, sections: Sections, chosen: Chosen) -> None:
        if (linked := st.query_params.pop("section", None)) in sections:
            st.session_state[OPEN_TAB] = linked
        if self._project.ratings.last_key() < MANY_RATINGS:
            _draw(sections, chosen, is_behind=False)
        else:
            fragment(self._draw_as_kept)(sections, chosen)

    def _draw_as_kept(self, sections: Sections, chosen: Chosen) -> None:
        if current_project() is not self._project or self._changed(Depends()):
            st.rerun()
        _draw(sections, chosen, self._changed(self._ratings))

    def _changed(self, depends: Depends) -> bool:
        return self._project.settings.revision(depends) != depends.among(self._marks)


def _draw(sections: Sections, chosen: Chosen, is_behind: bool) -> None:
    for tab, section in zip(st.tabs(list(sections), key=OPEN_TAB, on_change="rerun"), sections.values(), strict=True):
        if tab.open:
            with tab, embedding_progress():
                place = st.empty()  # always there, so that the section keeps its own and is not drawn anew
                if is_behind:
                    with place.container(horizontal=True, vertical_alignment="center"):
                        st.caption(BEHIND, width="content")
                        if st.button("Update", type="tertiary", icon=":material/refresh:"):
                            st.rerun()
                section(chosen)
