"""Commands: run."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from calibrant.cli.common import SHORT, ProjectPlace, load
from calibrant.libraries import rare_collections

commands = typer.Typer()


class Format(StrEnum):
    json = "json"
    csv = "csv"
    parquet = "parquet"


@commands.command()
@rare_collections()
def run(
    place: ProjectPlace,
    judges: Annotated[
        Path | None, Option(metavar="FILE", help="A judges.yaml, whose judges are added or updated.")
    ] = None,
    judge: Annotated[list[str] | None, Option(metavar="ID", help="Run only this judge. May be repeated.")] = None,
    consistency: Annotated[int, Option(min=1, max=100, metavar="N", help="Ask about each row N times.")] = 1,
    concurrency: Annotated[int | None, Option(min=1, metavar="N", help="At most N calls at once.")] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="At most N rows for each judge.")] = None,
    max_cost: Annotated[float | None, Option(min=0, metavar="USD", help="Stop at this budget.")] = None,
    sample: Annotated[float | None, Option(min=0, max=1, metavar="SHARE", help="Only a sample, such as 0.1.")] = None,
    stratify: Annotated[list[str] | None, Option(metavar="COLUMN", help="Sample within each value of it.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The sample's seed.")] = 42,
    skip_duplicates: Annotated[bool, Option(help="Leave out rows that have a current answer.")] = True,
    save_results: Annotated[bool, Option(help="Store the answers. Otherwise they are printed as JSON.")] = True,
    results_format: Annotated[Format, Option(help="Of the files in results/.")] = Format.json,
    run_id: Annotated[str | None, Option(metavar="ID", help="A name for this run.")] = None,
    batch: Annotated[
        bool, Option("--batch", help="The cheapest way, within a day. The same command collects what is ready.")
    ] = False,
    cancel_batches: Annotated[
        bool, Option("--cancel-batches", help="Cancel the batches that are out, and keep what they have answered.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show a prompt and the expected cost. Store nothing.")] = False,
    trust_endpoints: Annotated[
        bool, Option("--trust-endpoints", help="Let a project from elsewhere send keys to its judges' api_base.")
    ] = False,
) -> None:
    """Run judges on the rows that lack a current answer, and on pending logs."""
    if stratify and sample is None:
        raise typer.BadParameter("--stratify needs --sample, the share of rows to take.")
    from calibrant.cli import running
    from calibrant.judging.yaml_file import read_judges
    from calibrant.models.runs import RunOptions, Sample

    options = RunOptions(
        judge_ids=tuple(judge) if judge else None,
        run_id=run_id,
        save_results=save_results,
        results_format=results_format.value,
        skip_duplicates=skip_duplicates,
        consistency=consistency,
        concurrency=concurrency,
        limit=limit,
        max_cost=max_cost,
        batch=batch,
        sample=None if sample is None else Sample(share=sample, columns=tuple(stratify or ()), seed=seed),
    )
    configs = read_judges(judges) if judges else []
    project = load(place)
    if dry_run:
        running.preview(project, configs, options)
        return
    if cancel_batches:
        running.cancel_batches(project, options)
        return
    running.prepare(project, configs, options)
    running.seek_consent(project, options, trust_endpoints)
    if not running.run_to_the_end(project, options):
        raise typer.Exit(SHORT)
