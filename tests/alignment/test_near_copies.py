import csv
import random
from collections import defaultdict

import pytest

from calibrant.alignment.teaching import gather_cases, labelled_logs
from calibrant.annotation.corrections import correct
from calibrant.models import Layout, LlmSpec
from calibrant.projects.sealing import Sealing, keep_sealing, place_new_rows, relatives, sealing_of
from calibrant.store.rows import Rows
from tests.support.builders import VERDICT, add_labels

LATIN, HAN = "abcdefghijklmnopqrstuvwxyz", "".join(map(chr, range(0x4E00, 0x4F00)))


def prose(seed, words=30, letters=LATIN):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(letters, k=5)) for _ in range(words))


def edit(text, number, **options):
    return f"{text} {prose(f'{text}{number}', 5, **options)}"


def add(project, answers, question="Is it fine?", population="dataset"):
    project.settings.save(Layout(columns=("question", "answer"), inputs=("question",), outputs=("answer",)))
    first = project.rows.count(population)
    cells = ({"question": question, "answer": answer} for answer in answers)
    return project.rows.add(((str(n), one) for n, one in enumerate(cells, first)), population)


def families(count, **options):
    return [edit(prose(family, **options), n, **options) for family in range(count) for n in range(4)]


def groups(project, sealing=None):
    sealing = sealing or sealing_of(project)
    return [sealing.group(row) for row in project.rows.scan()]


def fix(project):
    return keep_sealing(project, sealing_of(project))


@pytest.mark.parametrize(
    ("question", "letters"), [("Is it fine?", LATIN), (prose("system", 600), LATIN), ("", HAN)], ids=range(3)
)
def test_edits_of_a_text_are_one_group_in_any_script_and_behind_any_template(project, question, letters):
    add(project, families(30, letters=letters), question)
    found = groups(project)
    assert len(set(found)) == 30 and found == [group for group in found[::4] for _ in range(4)]
    assert "near-copies" in sealing_of(project).describe()


def test_under_twenty_groups_only_exact_copies_are_grouped(project):
    add(project, families(19) * 2)
    assert len(set(groups(project))) == 76 and not sealing_of(project).near_copies


def test_three_groups_in_ten_are_sealed_however_large_they_are(project):
    add(project, families(400))
    sealing = sealing_of(project)
    assert 0.24 < sum(map(sealing.seals, project.rows.scan())) / 1600 < 0.36


def test_near_copies_are_joined_also_where_rows_are_grouped_by_their_inputs(project):
    for answer in families(25):
        add(project, ["Yes.", "No."], question=answer)
    assert sealing_of(project).by == "inputs" and len(set(groups(project))) == 25


def test_a_seal_from_before_near_copies_were_grouped_stays(project):
    add(project, families(30))
    columns = ("question", "answer")
    project.settings.save(Sealing(by="content", columns=columns, content_columns=columns))
    assert len(set(groups(project))) == 120


def test_later_rows_join_their_near_copies_and_move_no_other(project):
    add(project, families(30))
    before = groups(project, fix(project))
    add(project, [edit(prose(family), 9) for family in range(30)])
    place_new_rows(project)
    add(project, [edit(prose("new"), n) for n in range(3)])
    place_new_rows(project)
    after = groups(project, project.settings.get(Sealing))
    assert after[:150] == before + before[::4]
    assert len(set(after[150:])) == 1 and after[150] not in before


def test_a_later_row_between_both_sides_neither_teaches_nor_is_scored(project):
    task = project.tasks.save(VERDICT)
    add(project, families(30))
    sealing, rows = fix(project), list(project.rows.scan())
    sealed, taught = (next(row for row in rows if sealing.seals(row) is side) for side in (True, False))
    version = project.judges.save("aligned", LlmSpec(recipe={"name": "plain"}), [task])
    project.judges.mark_learned(version, relatives(project, sealing, [taught]))

    (both,) = add(project, [f"{sealed.cells['answer']} {taught.cells['answer']}"])
    place_new_rows(project)
    add_labels(project, task, "first", dict.fromkeys([sealed.id, taught.id, both], "good"))
    assert groups(project)[:120] == [sealing.group(row) for row in rows]
    assert both in project.judges.learned(version) and sealed.id not in project.judges.learned(version)
    assert [case.row.id for case in gather_cases(project, task, sealing_of(project))] == [taught.id]


def test_a_corrected_log_teaches_unless_it_is_a_near_copy_of_a_sealed_row(project):
    task = project.tasks.save(VERDICT)
    add(project, families(30))
    sealing, originals = fix(project), list(project.rows.scan())[::4]
    logs = add(project, [edit(prose(family), 9) for family in range(30)], population="logs")
    for log in logs:
        correct(project, project.annotators.ensure("first"), task, log, "bad")
    cases = gather_cases(project, task, sealing_of(project, labelled_logs(project, task)))
    assert {case.row.id for case in cases} == {
        log for log, row in zip(logs, originals, strict=True) if not sealing.seals(row)
    }


def test_the_rows_are_read_once_to_place_new_logs_and_keep_their_places(project, monkeypatch):
    add(project, families(30))
    fix(project)
    logs, scans, scan = add(project, [edit(prose(0), 9)], population="logs"), [], Rows.scan
    monkeypatch.setattr(Rows, "scan", lambda *arguments: scans.append(1) or scan(*arguments))
    placed = sealing_of(project, logs)
    assert keep_sealing(project, placed, placed.placed_logs) == placed == project.settings.get(Sealing)
    assert placed.placed_logs == tuple(logs) and len(scans) == 1


def test_on_aspects_nearly_all_edits_of_a_review_lie_on_one_side(project, shared_data):
    with (shared_data / "aspects" / "rows.csv").open(newline="", encoding="utf-8") as source:
        project.rows.add((line["original_id"], line) for line in csv.DictReader(source))
    project.settings.save(Layout(columns=("aspect", "review"), inputs=("aspect",), outputs=("review",)))
    sealing, sides = sealing_of(project), defaultdict(list)
    for row in project.rows.scan():
        sides[row.original_id.split("_")[0][:-6]].append(sealing.seals(row))  # the last six digits number the edit
    astray = sum(min(side.count(True), side.count(False)) for side in sides.values())
    assert astray < 0.03 * 1008
