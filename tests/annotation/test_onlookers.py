import pytest

from calibrant.annotation.onlookers import Onlooker
from calibrant.annotation.team import delete_member
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.labelling import desk_of


@pytest.fixture
def task(project):
    add_rows(project, 2)
    return project.tasks.save(VERDICT)


def sit_down(project, browser, name):
    """Opens Annotate in a new tab of that browser."""
    tab, desk = Onlooker(browser), desk_of(project, name)
    tab.label_as(project, desk.person)
    desk.deal()
    return tab


def read(project, task, tab):
    assert not tab.might_be(project)
    project.ratings.expose(tab.seen_by(project), [1], task.id, to_judge=True)


def labels_blind(project, task, name):
    add_labels(project, task, name, {1: "good"})
    return list(project.ratings.history())[-1].blind


def asked_about(project, browser):
    return [person.name for person in Onlooker(browser).might_be(project)]


def test_what_is_read_before_anyone_has_a_name_counts_against_whoever_labels_in_that_browser(project, task):
    read(project, task, Onlooker("mine"))
    sit_down(project, "hers", "ann")
    sit_down(project, "mine", "me")
    assert (labels_blind(project, task, "ann"), labels_blind(project, task, "me")) == (True, False)
    assert [person.name for person in project.annotators.all()] == ["ann", "me"]


def test_the_tab_that_labelled_needs_no_question(project, task):
    read(project, task, sit_down(project, "mine", "me"))
    assert not labels_blind(project, task, "me")


def test_any_other_tab_is_asked_once_for_its_browser(project, task):
    me = sit_down(project, "mine", "me").person(project)
    assert asked_about(project, "mine") == asked_about(project, "other") == ["me"]
    Onlooker("other").say(project, me)
    sit_down(project, "other", "me")
    read(project, task, Onlooker("other"))
    assert not labels_blind(project, task, "me")


def test_what_someone_else_reads_in_a_shared_browser_is_not_held_against_the_labeller(project, task):
    sit_down(project, "shared", "ann")
    Onlooker("shared").say(project, None)
    read(project, task, Onlooker("shared"))
    sit_down(project, "shared", "ann")
    assert asked_about(project, "shared") == ["ann"]
    sit_down(project, "shared", "owner")
    assert (labels_blind(project, task, "ann"), labels_blind(project, task, "owner")) == (True, False)


def test_a_browser_is_asked_again_once_another_has_labelled_in_it_or_its_user_is_deleted(project, task):
    owner, open_tab = project.annotators.ensure("owner"), Onlooker("shared")
    open_tab.say(project, owner)
    sit_down(project, "shared", "ann")
    assert (Onlooker("shared").person(project), open_tab.person(project)) == (None, owner)
    open_tab.say(project, owner)
    delete_member(project, owner)
    assert asked_about(project, "shared") == ["ann"]
