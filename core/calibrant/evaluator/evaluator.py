"""A project, driven from Python. Every change is stored at once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partialmethod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self
from urllib.parse import urlencode

from calibrant.errors import InputError
from calibrant.evaluator import running, scoring, storing
from calibrant.evaluator.data import EvalData
from calibrant.evaluator.results import HumanAnnotationResults, JudgeResults
from calibrant.evaluator.task import EvalTask, store_tasks
from calibrant.export.result_tables import JudgeTable, PersonTable
from calibrant.export.views import judge_registry, judge_state, views_in_place
from calibrant.files import read_yaml
from calibrant.files.batches import check_format
from calibrant.importing import ExternalJudge, Imported, Person, PersonColumn, Repeats, UnknownRater
from calibrant.importing.opening import open_project
from calibrant.judging.functions.adding import FunctionOptions
from calibrant.judging.functions.trust import trust
from calibrant.judging.yaml_file import load_judges, save_judges
from calibrant.models import Layout
from calibrant.models.runs import ResultsFormat, RunOptions, RunReport
from calibrant.projects.folders import export_folder, is_project
from calibrant.projects.judge_config import JudgeConfig
from calibrant.projects.states import JudgeState, Prompt
from calibrant.projects.status import project_status
from calibrant.projects.task_config import MoreTasks, add_tasks
from calibrant.projects.task_schemas import config_of
from calibrant.store import Project, Url, place_of

if TYPE_CHECKING:
    from calibrant.alignment.report import Report
    from calibrant.analysis.configs import Comparison, MetricsConfig
    from calibrant.analysis.triage import Triage
    from calibrant.erasing import Erased
    from calibrant.monitoring.pending import Progress
    from calibrant.notes.importing import ImportedNotes
    from calibrant.notes.tasks import MadeTask
    from calibrant.report.comparing import ScoreReport
    from calibrant.report.experiment import ExperimentReport

FilePath = str | PathLike[str]
Names = str | Sequence[str]
OnDuplicate = Literal["skip", "overwrite"] | None

NO_FOLDER = "A project in PostgreSQL has no folder. All of it is stored there, and export(folder) writes it as files."


class Paths(NamedTuple):
    project: Path
    data: Path
    results: Path
    annotations: Path
    scores: Path


class MetaEvaluator:
    def __init__(self, project_dir: FilePath | Url | None = None, load: bool = False) -> None:
        """Creates a project, or with `load=True` opens one, an export, or a MetaEvaluator project.

        `project_dir` is a folder, or postgresql://user@host:5432/database/NAME.
        """
        place = place_of(project_dir or "my_project")
        if not load and is_project(place):
            other = "folder" if isinstance(place, Path) else "name"
            raise InputError(f"There is already a project in {place}. Pass load=True, or choose another {other}.")
        self.project = open_project(place) if load else Project.create(place)
        self.project_dir = self.project.place
        self.last_run: RunReport | None = None
        self.metrics_config: MetricsConfig | None = None
        self._report: ScoreReport | None = None
        self._given_task: EvalTask | None = None

    @classmethod
    def load_state(cls, project_dir: FilePath | Url, load_data: bool = True, load_task: bool = True) -> Self:
        """As `load=True`. Nothing is read until it is used, so the two flags change nothing."""
        return cls(project_dir, load=True)

    @property
    def paths(self) -> Paths:
        if (folder := self.project.folder) is None:
            raise InputError(NO_FOLDER)
        return Paths(folder, *(folder / name for name in Paths._fields[1:]))

    def close(self) -> None:
        self.project.close()

    # Tasks and rows

    def add_eval_task(self, eval_task: EvalTask, overwrite: bool = False) -> None:
        """Adds the tasks, or updates those of the same names. `overwrite` also drops other tasks that nobody rated."""
        store_tasks(self.project, eval_task, overwrite)
        self._given_task = eval_task

    def add_data(
        self, eval_data: EvalData, overwrite: bool = False, *, repeats: Repeats = "refuse", dry_run: bool = False
    ) -> Imported:
        """Adds the rows that are new. `overwrite` replaces the rows, as long as nobody has rated any."""
        return storing.store_data(self.project, eval_data, overwrite, repeats, dry_run)

    @property
    def eval_task(self) -> EvalTask | None:
        config = config_of(self.project)
        skip = self._given_task.skip_function if self._given_task else None
        return EvalTask(**config, skip_function=skip) if config else None

    @property
    def data(self) -> EvalData | None:
        return storing.stored_data(self.project)

    def add_tasks(self, task: FilePath | EvalTask) -> str:
        """As `calibrant add-tasks`. Returns what it did, in words."""
        return add_tasks(self.project, task if isinstance(task, EvalTask) else read_yaml(Path(task), MoreTasks))

    def imports(self, undo: int | None = None) -> list[dict[str, Any]]:
        """As `calibrant imports --json`."""
        return storing.imports(self.project, undo)

    def delete_rows(self, ids: str | Sequence[str], dry_run: bool = False) -> "Erased":
        """As `calibrant delete-rows`."""
        from calibrant.erasing import delete_rows

        return delete_rows(self.project, ids, dry_run)

    def redact(self, text: str, match_case: bool = False, dry_run: bool = False) -> "Erased":
        """As `calibrant redact`."""
        from calibrant.erasing import redact

        return redact(self.project, text, match_case, dry_run)

    # Notes and failure modes

    def set_columns(self, inputs: Names | None = None, outputs: Names | None = None) -> Layout:
        """Says what to read, in a project that has no task to say it. What is not given is guessed."""
        from calibrant.evaluator.notes import set_columns

        return set_columns(self.project, inputs, outputs)

    def notes(self, search: str = "", mode: str | None = None) -> list[dict[str, Any]]:
        """As `calibrant notes --json`."""
        from calibrant.notes.listing import list_notes

        return list_notes(self.project, search, mode)

    def import_notes(self, file: FilePath, annotator: str | None = None, **options: Any) -> "ImportedNotes":
        """As `calibrant import-notes`, with its flags as `options`."""
        from calibrant.evaluator.notes import import_notes

        return import_notes(self.project, file, annotator, **options)

    def sort_notes(self, mode: str | None, keys: Names) -> None:
        """As `calibrant sort-notes`."""
        from calibrant.evaluator.notes import sort

        sort(self.project, keys, mode)

    def failure_modes(self) -> list[dict[str, Any]]:
        """As `calibrant failure-modes --json`."""
        from calibrant.notes.counts import count_modes

        return count_modes(self.project).records()

    def propose_modes(self, model: str, **options: Any) -> list[dict[str, Any]]:
        """As `calibrant propose-modes --json`. `options` may be `api_base`, `api_key_env` and `accept`."""
        from calibrant.evaluator.notes import propose

        return propose(self.project, model, **options)

    def make_task(self, mode: str, label_rest: bool = False, name: str | None = None) -> "MadeTask":
        """As `calibrant make-task`."""
        from calibrant.notes.tasks import make_task

        return make_task(self.project, mode, label_rest, name)

    # Judges

    def add_judge(
        self,
        judge_id: str,
        llm_client: str = "",
        model: str = "",
        prompt: Prompt | str = "",
        on_duplicate: OnDuplicate = None,
        temperature: float | None = None,
        extra_headers: dict[str, str] | None = None,
        *,
        function: Callable[..., object] | None = None,
        **options: Any,
    ) -> None:
        """`options` are the other keys of judges.yaml, such as `api_base`. A changed judge gets a new version."""
        if function is not None:
            if llm_client or model or prompt or temperature is not None or extra_headers:
                raise InputError("A judge is either a function, or a model with a prompt. Leave one of them out.")
            added = FunctionOptions(id=judge_id, **options).calling(function)
            save_judges(self.project, [added], on_duplicate or "overwrite")
            return
        text = prompt if isinstance(prompt, str) else prompt.prompt
        options |= {"temperature": temperature, "extra_headers": extra_headers}
        config = JudgeConfig(id=judge_id, llm_client=llm_client, model=model, prompt=text, **options)
        save_judges(self.project, [config], on_duplicate or "overwrite")

    def load_judges_from_yaml(
        self, yaml_file: FilePath, on_duplicate: OnDuplicate = None, async_mode: bool = False
    ) -> None:
        """Any judge can be run either way, so `async_mode` changes nothing."""
        load_judges(self.project, Path(yaml_file), on_duplicate or "overwrite")

    @property
    def judge_registry(self) -> dict[str, JudgeState]:
        return judge_registry(self.project)

    def get_judge(self, judge_id: str) -> JudgeState:
        return judge_state(self.project, self.project.judges.get(judge_id))

    def get_judge_list(self) -> list[tuple[str, JudgeState]]:
        return list(self.judge_registry.items())

    def trust(self, judge_id: str) -> None:
        """Lets a Python function from elsewhere run on this machine. Read it first: `source(judge_id)`."""
        trust(self.project, self.project.judges.get(judge_id))

    def trust_endpoint(self, judge_id: str) -> None:
        """Agrees that a judge in a project from elsewhere may send your key to its `api_base`."""
        self.project.judges.confirm(self.project.judges.get(judge_id).version)

    def run_judges_async(
        self,
        judge_ids: str | Sequence[str] | None = None,
        run_id: str | None = None,
        save_results: bool = True,
        results_format: ResultsFormat = "json",
        skip_duplicates: bool = True,
        consistency: int = 1,
        **options: Any,
    ) -> dict[str, JudgeResults]:
        """Runs the judges side by side, and blocks. `options` may be `concurrency`, `limit`, `max_cost`, `batch`."""
        wanted = RunOptions(
            judge_ids=(judge_ids,) if isinstance(judge_ids, str) else judge_ids,
            run_id=run_id,
            save_results=save_results,
            results_format=results_format,
            skip_duplicates=skip_duplicates,
            consistency=consistency,
            **options,
        )
        self.last_run = running.run(self.project, running.without_skipped_rows(self.project, wanted, self._given_task))
        return running.results_of(self.project, self.last_run, save_results)

    run_judges = partialmethod(run_judges_async, concurrency=1)
    """The same, one call at a time."""

    def cancel_batches(self, judge_ids: str | Sequence[str] | None = None) -> None:
        """Cancels the batches that are out, and keeps what they have answered."""
        running.cancel_batches(self.project, judge_ids)

    # Ratings

    def add_external_judge_results(
        self,
        file_path: FilePath,
        judge_id: str,
        llm_client: str = "",
        model_used: str = "",
        run_id: str | None = None,
        data_format: ResultsFormat | None = None,
        **options: Any,
    ) -> Imported:
        """`options` are the flags of `calibrant import`; `columns` and `values` are `--map` and `--value`, as dicts."""
        judge = ExternalJudge(judge_id, llm_client, model_used)
        return storing.store_ratings(self.project, file_path, judge, run=run_id, **options)

    def add_external_annotation_results(
        self,
        file_path: FilePath,
        annotator_id: str | None = None,
        run_id: str | None = None,
        data_format: ResultsFormat | None = None,
        annotator_column: str | None = None,
        **options: Any,
    ) -> Imported:
        """`options` are as for a judge's results. A file with a column for each rater needs no annotator."""
        one_rater = InputError("Say who gave the labels: pass either annotator_id or annotator_column.")
        if annotator_id and annotator_column:
            raise one_rater
        who = Person(annotator_id) if annotator_id else PersonColumn(annotator_column) if annotator_column else None
        try:
            return storing.store_ratings(self.project, file_path, who, run=run_id, **options)
        except UnknownRater:
            raise one_rater from None

    def launch_annotator(self, port: int | None = None, use_ngrok: bool = False, **options: Any) -> None:
        """Serves the dashboard until interrupted. `options` may be `host`, `public_url` and `open_browser`."""
        from calibrant.server import serve

        if options.pop("traffic_policy_file", None) or use_ngrok:
            raise InputError("Calibrant opens no tunnel. Start yours, and pass its address as public_url.")
        serve(self.project_dir, port=port, path=f"/annotate?{urlencode({'project': self.project.name})}", **options)

    def load_all_judge_results(self) -> dict[str, JudgeResults]:
        found = JudgeResults.of_each(self.project, JudgeTable, self.project.judges.all())
        return {results.judge_id: results for results in found}

    def load_all_human_results(self) -> dict[str, HumanAnnotationResults]:
        found = HumanAnnotationResults.of_each(self.project, PersonTable, self.project.annotators.all())
        return {results.annotator_id: results for results in found}

    def status(self) -> dict[str, Any]:
        """As `calibrant status --json`."""
        return project_status(self.project).to_json()

    # Scores

    def add_metrics_config(self, metrics_config: "MetricsConfig", overwrite: bool = False) -> None:
        """Replaces any earlier one. It holds scorers, which are code, so it lasts as long as this object."""
        metrics_config.check(self.project)
        self.metrics_config, self._report = metrics_config, None

    def compare(
        self,
        judge_results: Mapping[str, JudgeResults] | None = None,
        human_results: Mapping[str, HumanAnnotationResults] | None = None,
        *,
        embeddings: bool = True,
    ) -> dict[str, "Comparison"]:
        """Scores the stored ratings, and writes scores/. The first two arguments choose raters; by default all count.

        Without `embeddings`, none are made for semantic similarity, unless a scorer or a goal names it.
        """
        self._report = scoring.compare(self.project, self.metrics_config, judge_results, human_results, embeddings)
        return self._report.results

    compare_async = compare

    @property
    def score_report(self) -> "ScoreReport":
        """That of the last comparison. If there was none, one is made."""
        self._report = self._report or scoring.compare(self.project, self.metrics_config)
        return self._report

    def score(self, task: str | None = None, **options: Any) -> list[dict[str, Any]]:
        """As `calibrant score --json`. `options` may be `against`, `epsilon`, `judges` and `annotators`."""
        return scoring.score_records(self.project, [task] if task else [], **options)

    def diff(self, task: str, first: str, second: str, sealed: bool = False) -> dict[str, Any]:
        """As `calibrant diff --json`. Each judge is named as `ID` or `ID@VERSION`."""
        return scoring.diff(self.project, task, first, second, sealed)

    # Experiments

    def add_variant(self, name: str, source: Any, by: str | None = None, **options: Any) -> Imported:
        """`source` is a file or data frame of outputs, or a function to run over the inputs, `concurrency` at once."""
        from calibrant.experiments.adding import add_variant

        return add_variant(self.project, name, source, by, **options)

    def experiment(self, task: str, judge: str, by: str, baseline: str, **options: Any) -> "ExperimentReport":
        """As `calibrant experiment`, with its flags as `options`. The result's `records` are what `--json` prints."""
        from calibrant.report.experiment import run_experiment

        return run_experiment(self.project, task, judge, by, baseline, **options)

    # Aligned and deployed judges

    def align(self, task: str, model: str | None = None, **options: Any) -> "Report":
        """As `calibrant align`. `options` are its flags, such as `local` and `max_calls`; `--from` is `from_judge`."""
        from calibrant.alignment.build import align

        return align(self.project, task, model, **options)

    def source(self, judge_id: str) -> str:
        """As `calibrant source`."""
        from calibrant.export.source import judge_source

        return judge_source(self.project, self.project.judges.get(judge_id))

    def estimate(self, task: str, judge_id: str, logs: bool = False) -> list[dict[str, Any]]:
        """As `calibrant estimate --json`."""
        from calibrant.analysis.rates import estimate
        from calibrant.monitoring.rates import estimate_logs

        asked, version = self.project.tasks.get(task), self.project.judges.get(judge_id).version
        return [rate.record() for rate in (estimate_logs if logs else estimate)(self.project, asked, version)]

    def triage(self, task: str, judge_id: str, agreement: float = 0.9, **options: bool) -> "Triage":
        """As `calibrant triage`. `options` may be `send` or `dry_run`."""
        from calibrant.analysis.triage import triage

        return triage(self.project, task, judge_id, agreement, **options)

    def create_token(self, name: str = "") -> str:
        """As `calibrant token`."""
        return self.project.tokens.create("rest", name.strip())

    def judge_logs(self, **options: Any) -> "Progress":
        """Judges the logs that wait. `options` may be `judge_ids`, `limit` and `max_cost`."""
        from calibrant.monitoring.pending import judge_pending

        return judge_pending(self.project, **options)

    def cap(self, dollars: float | None = None, calls: int | None = None) -> dict[str, Any]:
        """As `calibrant cap --json`."""
        from calibrant.monitoring.cap import change_cap

        return change_cap(self.project, dollars, calls).record()

    # Files

    def save_state(
        self,
        include_task: bool = True,
        include_data: bool = True,
        data_format: ResultsFormat | None = None,
        data_filename: str | None = None,
    ) -> None:
        """Writes main_state.json, data/ and annotations/ for other programs to read. The store needs no saving."""
        if self.project.folder is None:
            logging.getLogger(__name__).warning(NO_FOLDER)
            return
        views = views_in_place(self.project, check_format(data_format or "json"))
        views.main_state(with_task=include_task, with_data=include_data, data_file=data_filename)
        views.annotations()

    def export(self, folder: FilePath, format: ResultsFormat = "json") -> None:
        """As `calibrant export`."""
        from calibrant.export.whole import export_project

        export_project(self.project, export_folder(folder), check_format(format))
