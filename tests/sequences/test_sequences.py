"""Random sequences of what users do, against a plain model of what should be stored and scored.

The sequences are seeded. For a long run, set CALIBRANT_SEQUENCES to how many there should be.
"""

import csv
import os
import re
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from calibrant import CalibrantError, DataLoader, EvalTask, MetaEvaluator
from calibrant.annotation.corrections import correct
from calibrant.judging.upkeep import delete_judge
from calibrant.monitoring.audits import awaiting_labels, start_audit
from calibrant.projects.columns import save_roles
from calibrant.projects.task_edits import save_task
from tests.sequences.model import OUTCOMES, Model, cells_of, scripted_answer
from tests.support.command import calibrant
from tests.support.folders import records_in
from tests.support.labelling import desk_of, entry
from tests.support.minilm import needs_minilm
from tests.support.traffic import add_logs

ROWS = 60
PROMPTS = ["Be strict.", "Be kind."]

people = st.sampled_from(["ann", "bo"])
answers = st.integers(0, OUTCOMES - 1)
chance = st.randoms(use_true_random=True)


def reply(request):
    (task,) = set(request.schema["properties"]) - {"reason"}
    prompt = next(prompt for prompt in PROMPTS if prompt in request.text)
    output = re.search(r"^[AD] .*\.$", request.row, re.MULTILINE)[0]
    return request.valid(**{task: request.schema["properties"][task]["enum"][scripted_answer(prompt, output)]})


class Sequences(RuleBasedStateMachine):
    def __init__(self, folder, place, llm):
        super().__init__()
        self.folder, self.llm, self.model, self.numbers = folder, llm, Model(), count()
        llm.requests.clear()
        self.evaluator = MetaEvaluator(place / folder.name)
        schemas = {self.model.task: self.model.outcomes}
        self.evaluator.add_eval_task(
            EvalTask(task_schemas=schemas, prompt_columns=["question"], response_columns=["answer"])
        )

    def teardown(self):
        try:
            self.score()
        finally:
            self.evaluator.close()

    @property
    def project(self):
        return self.evaluator.project

    @property
    def task(self):
        return self.project.tasks.get(self.model.task)

    def file(self, records):
        path = self.folder / f"file{next(self.numbers)}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
        return path

    def some_rows(self, random):
        return random.sample(sorted(self.model.rows), random.randint(1, len(self.model.rows)))

    def ratings_file(self, given):
        return self.file([{"original_id": f"r{n}", self.model.task: self.model.outcomes[a]} for n, a in given.items()])

    def changes_nothing(self, act):
        before = records_in(self.project)
        result = act()
        assert records_in(self.project) == before
        return result

    def is_refused(self, act):
        before = records_in(self.project)
        with pytest.raises(CalibrantError):
            act()
        assert records_in(self.project) == before

    # Rows and ratings

    @initialize(random=chance)
    def start(self, random):
        self.import_rows(random)

    @rule(random=chance)
    def import_rows(self, random):
        numbers = random.sample(range(ROWS), random.randint(5, 45))
        file = self.file([{"id": f"r{n}", **cells_of(n)} for n in numbers])
        imported = self.evaluator.add_data(DataLoader.load_csv(file, name="rows", id_column="id"))
        assert imported.new_rows == len(set(numbers) - self.model.rows)
        self.model.rows |= set(numbers)

    @rule(person=people, random=chance, replace=st.booleans())
    def import_labels(self, person, random, replace):
        """On rows that this person has not labelled in the product, where a file yields to their correction."""
        rows = [row for row in self.some_rows(random) if (person, row) not in self.model.typed]
        if given := {row: random.randrange(OUTCOMES) for row in rows}:
            file = self.ratings_file(given)
            options = {"annotator_id": person, "replace": replace, "random_sample": True}
            if not replace and any(self.model.latest.get((person, row), a) != a for row, a in given.items()):
                self.is_refused(lambda: self.evaluator.add_external_annotation_results(file, **options))
                return
            self.evaluator.add_external_annotation_results(file, **options)
            for row, answer in given.items():
                self.model.label(person, row, answer, imported=True)

    @rule(random=chance)
    def replace_and_take_back(self, random):
        """A good file, a bad one, and the good one again."""
        good = {row: random.randrange(OUTCOMES) for row in self.some_rows(random)}
        bad = {row: (answer + 1) % OUTCOMES for row, answer in good.items()}
        for given in (good, bad, good):
            self.evaluator.add_external_judge_results(self.ratings_file(given), "imported", replace=True)
        self.model.imported |= good

    @rule(person=people, random=chance)
    def dry_import(self, person, random):
        file = self.ratings_file(dict.fromkeys(self.some_rows(random), 0))
        flags = ["--annotator", person, "--replace", "--dry-run"]
        assert self.changes_nothing(lambda: calibrant("import", self.project.place, file, *flags)).status == 0

    @rule(person=people, random=chance)
    def label(self, person, random):
        desk, task = desk_of(self.project, person), self.task
        for row in self.project.rows.get(desk.deal()[: random.randint(1, 25)]):
            answer = random.randrange(OUTCOMES)
            sent = [entry(row.id, (task, self.model.outcomes[answer]))]
            assert not desk.record(sent).refusals and not desk.record(sent).refusals  # an entry may arrive twice
            if row.population == "dataset":
                assert (person, int(row.original_id[1:])) not in self.model.latest
                self.model.label(person, int(row.original_id[1:]), answer)

    @rule(person=people, random=chance, answer=answers)
    def correct_a_judge(self, person, random, answer):
        number = self.some_rows(random)[0]
        row, who = self.project.rows.find(f"r{number}"), self.project.annotators.ensure(person)
        correct(self.project, who, self.task, row.id, self.model.outcomes[answer], "Because.")
        self.model.seen.add((person, number))
        self.model.label(person, number, answer)

    # Tasks and columns

    @rule(place=answers)
    def rename_an_outcome(self, place):
        self.model.outcomes[place] = f"=outcome {next(self.numbers)}"
        task = self.task
        kind = task.kind.revised(
            [(o.id, name) for o, name in zip(task.kind.outcomes, self.model.outcomes, strict=True)]
        )
        save_task(self.project, task.model_copy(update={"kind": kind}))

    @rule()
    def rename_the_task(self):
        task, self.model.task = self.task, f"Task {next(self.numbers)}"
        save_task(self.project, task.model_copy(update={"name": self.model.task}))

    @rule(output=st.sampled_from(["answer", "draft"]))
    def edit_columns(self, output):
        roles = self.project.layout.replace(outputs=(output,))
        if output != self.model.output and (self.model.latest or self.model.imported or self.model.logs):
            self.is_refused(lambda: save_roles(self.project, roles))
        else:
            save_roles(self.project, roles)
            self.model.output = output

    # Judges

    @rule(prompt=st.sampled_from(PROMPTS))
    def run(self, prompt):
        model = self.model
        self.evaluator.add_judge("asked", prompt=prompt, **self.llm.judge())
        self.evaluator.run_judges_async("asked")
        owed = {(prompt, model.output, row) for row in model.rows} - model.paid
        model.prompt, model.paid, model.calls = prompt, model.paid | owed, model.calls + len(owed)

    @rule(prompt=st.sampled_from(PROMPTS))
    def dry_run(self, prompt):
        fields = {"id": "asked", "prompt": prompt, **self.llm.judge()}
        (file := self.folder / "draft.yaml").write_text(f"judges: [{fields}]")
        flags = ["--judges", file, "--judge", "asked", "--dry-run"]
        assert self.changes_nothing(lambda: calibrant("run", self.project.place, *flags)).status == 0

    @precondition(lambda self: len({row for _, row in self.model.latest}) >= 30)
    @rule()
    def align(self):
        report = self.evaluator.align(self.model.task, local=True).to_json()
        labelled, sealed = {f"r{row}" for _, row in self.model.blind}, set(report["sealed_ids"])
        for row in labelled:
            assert self.model.sealed.setdefault(row, row in sealed) == (row in sealed), "a seal never moves"
        scored = [s for s in self.evaluator.score() if (s["rater"], s["metric"]) == (report["judge"], "accuracy")]
        if report["in_use"]:
            assert [score["rows"] for score in scored] == [len(sealed & labelled)]

    # Logs

    @precondition(lambda self: self.model.prompt)
    @rule(size=st.integers(1, 12), judged=st.booleans())
    def log(self, size, judged):
        model = self.model
        add_logs(self.project, *(f"A log {model.logs + n}." for n in range(size)), evals=["asked"])
        model.logs, model.waiting_logs = model.logs + size, model.waiting_logs + size
        if judged:
            self.evaluator.judge_logs()
            model.calls, model.waiting_logs = model.calls + model.waiting_logs, 0

    @precondition(lambda self: self.model.prompt)
    @rule(person=people, size=st.integers(2, 12))
    def audit(self, person, size):
        """Whatever went before, one person can finish an audit of new traffic, and it gives a corrected rate."""
        self.log(size, judged=True)
        audit = start_audit(self.project, self.project.judges.get("asked"), 1000, seed=0)
        desk, task = desk_of(self.project, person), self.task
        while waiting := [row for row in desk.deal() if row in audit.rows]:
            desk.record([entry(row, (task, self.model.outcomes[row % OUTCOMES])) for row in waiting])
        assert not awaiting_labels(self.project) & set(audit.rows)
        rates = self.evaluator.estimate(self.model.task, "asked", logs=True)
        assert sum(rate["value"] for rate in rates) == pytest.approx(1)
        assert all(rate["labelled"] >= size and rate["low"] <= rate["value"] <= rate["high"] for rate in rates)

    # Deleting, exporting and reopening

    @rule(person=people)
    def delete_a_person(self, person):
        if found := self.project.annotators.find(person):
            self.project.annotators.delete(found)
            self.model.forget(person)

    @rule(name=st.sampled_from(["asked", "imported"]))
    def delete_a_judge(self, name):
        if judge := self.project.judges.find(name):
            delete_judge(self.project, judge)
        if name == "imported":
            self.model.imported = {}
        else:
            self.model.prompt, self.model.paid, self.model.waiting_logs = None, set(), 0

    @rule(format=st.sampled_from(["json", "csv", "parquet"]))
    def go_on_in_an_export(self, format):
        self.evaluator.export(folder := self.folder / f"export{next(self.numbers)}", format)
        self.evaluator.close()
        self.evaluator = MetaEvaluator(folder, load=True)

    @rule()
    def reopen(self):
        self.evaluator.save_state()
        self.evaluator.close()
        self.evaluator = MetaEvaluator(self.project.place, load=True)

    # What must hold

    @rule()
    def score(self):
        if expected := self.model.scores():
            found = {(s["rater"], s["metric"]): (s["value"], s["rows"]) for s in self.evaluator.score()}
            assert {key: found.get(key) for key in expected} == {k: pytest.approx(v) for k, v in expected.items()}

    @invariant()
    def all_is_stored_and_paid_for_once(self):
        model, status = self.model, self.evaluator.status()
        assert (status["rows"], status["annotators"]) == (len(model.rows), model.rows_by_person())
        assert (self.project.rows.count("logs"), len(self.llm.requests)) == (model.logs, model.calls)
        assert self.held(self.evaluator.load_all_human_results()) == model.latest
        judges = {name: one for name, one in self.evaluator.load_all_judge_results().items() if "(local)" not in name}
        assert self.held(judges) == {(name, row): a for name, own in model.answers().items() for row, a in own.items()}

    def held(self, results):
        return {
            (name, int(row[1:])): self.model.outcomes.index(answer)
            for name, result in results.items()
            for row, answer in result.data.select("original_id", self.model.task).iter_rows()
        }


@needs_minilm
@pytest.mark.timeout(0 if "CALIBRANT_SEQUENCES" in os.environ else 300)
def test_any_sequence_stores_and_scores_what_the_model_says(tmp_path_factory, place, llm):
    llm.script = reply
    run_state_machine_as_test(
        lambda: Sequences(tmp_path_factory.mktemp("sequence"), place, llm),
        settings=settings(
            max_examples=int(os.environ.get("CALIBRANT_SEQUENCES", 6)),
            stateful_step_count=30,
            phases=[Phase.generate],  # a sequence takes seconds, so shrinking one would take many minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
