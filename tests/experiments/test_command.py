import polars as pl
from markdown_it import MarkdownIt

from calibrant import MetaEvaluator
from tests.support.builders import VERDICT, add_labels
from tests.support.command import calibrant

FLAGS = ["--judge", "judge", "--by", "variant", "--baseline", "old"]


def test_the_gate_exits_with_3_unless_a_drop_is_ruled_out(trial):
    run = trial(bad={"old": lambda n: n % 10 < 1, "new": lambda n: n % 10 < 4})
    run.judge(dict.fromkeys(run.rows, "good"))

    def gate(*flags):
        return calibrant("experiment", run.project.place, "verdict", *FLAGS, "--max-drop", *flags)

    assert (gate(0.1).status, gate(0.1, "--allow-unchecked").status) == (3, 0)
    add_labels(run.project, run.task, "ana", run.truth(), draw="imported", imported=True)
    failed = gate(0.35, "--allow-unchecked", "--json")
    assert (failed.status, gate(0.45).status) == (3, 0) and '"new" may be worse by 39.' in failed.err
    base, _, _, new = failed.json
    assert (base["difference"], base["raw_difference"], base["verdict"], new["verdict"]) == (None, None, None, "worse")
    assert list(new["corrected"]) == ["value", "low", "high", "rows", "note"]
    assert "write 0.05" in gate(5).err and "0 or more" in gate("nan").err


def test_without_a_failure_there_are_differences_but_no_verdict_or_gate(trial):
    run = trial(10, task=VERDICT)
    run.judge()
    command = ["experiment", run.project.place, "verdict", *FLAGS]
    assert {entry["verdict"] for entry in calibrant(*command, "--json").json} == {None}
    for flags, words in [
        (["--max-drop", 0.1], "is a failure"),
        (["--baseline", "olde"], 'Did you mean "old"'),
        (["--pair-on", "answer"], "No input has a row of"),
        (["--by", "varient"], 'Did you mean "variant"'),
        (["--report", "x.pdf"], ".html, .md or .json"),
    ]:
        refused = calibrant(*command, *flags)
        assert refused.status == 1 and words in refused.err


def test_users_text_stays_text_in_both_reports(trial, tmp_path):
    name = "<img src=x> *a* | [b](http://c.example) @d #1 $e$ `f` </script>"
    run = trial(60, bad={"old": lambda n: False, name: lambda n: True})
    run.judge()
    reports = ["--report", tmp_path / "r.html", "--report", tmp_path / "r.md"]
    assert name in calibrant("experiment", run.project.place, "verdict", *FLAGS, *reports).out
    html, markdown = (tmp_path / "r.html").read_text(), (tmp_path / "r.md").read_text()
    body = html.rpartition("<body>")[2]
    assert "<img" not in body and body.count("<article>") == 10 and body.count("</script>") == 1
    tokens = [t for block in MarkdownIt().enable("table").parse(markdown) for t in block.children or ()]
    assert {token.type for token in tokens} == {"text"} and "@d" not in markdown and "://" not in markdown
    assert name in [token.content.replace("\u2060", "") for token in tokens]


def test_a_batch_survives_an_export(trial, tmp_path):
    run = trial(30)
    run.judge()
    run.run(label=25)
    run.annotate(50)
    MetaEvaluator(run.project.place, load=True).export(tmp_path / "out")
    opened = MetaEvaluator(tmp_path / "out", load=True).experiment("verdict", "judge", "variant", "old")
    assert opened.records == run.run().records and opened.verdicts == {"new": "better"}


def test_real_systems_get_people_s_rates(shared_data, tmp_path):
    data, folder = shared_data / "reports", tmp_path / "p"
    (tmp_path / "task.yaml").write_text((data / "task.yaml").read_text() + "goals:\n  verdict: {failure: faulty}\n")
    calibrant("init", folder, "--task", tmp_path / "task.yaml", "--data", data / "rows.jsonl")
    calibrant("import", folder, data / "judges" / "gpt4o.csv", "--judge", "judge")
    labels = pl.read_csv(data / "humans.csv")
    labels = labels.with_columns(case=pl.col("original_id").str.extract(r"^(\w+-\d+)"))
    order = labels["case"].unique().sort().shuffle(seed=0)
    for cases in (25, 300):
        labels.filter(pl.col("case").is_in(order.head(cases).implode())).write_csv(tmp_path / "labels.csv")
        calibrant(
            "import",
            folder,
            tmp_path / "labels.csv",
            "--annotator-column",
            "annotator",
            *["--random-sample"] * (cases < 300),
        )
        flags = [
            "--judge",
            "judge",
            "--by",
            "system",
            "--baseline",
            "gpt4o",
            "--json",
            *["--pair-on", "case"] * (cases > 25),
        ]
        found = {
            e["variant"]: e for e in calibrant("experiment", folder, "verdict", *flags).json if e["outcome"] == "faulty"
        }
        assert (found["phi3-5"]["difference"]["rows"], found["phi3-5"]["verdict"]) == (
            cases,
            "worse",
        )
    assert sorted(round(100 * entry["corrected"]["value"]) for entry in found.values()) == [52, 55, 78, 94]
    assert found["llama3-3"]["verdict"] == "cannot tell" and found["phi3-5"]["errs_differently"]
