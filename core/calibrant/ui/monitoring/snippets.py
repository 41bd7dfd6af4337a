"""Code that runs an eval, ready to paste. Names and sample text enter it only as literals."""

import json
import keyword
import re
import shlex
from urllib.parse import quote

from calibrant.models import Judge, cell_text
from calibrant.monitoring.logs import inputs_needed
from calibrant.monitoring.masking import is_secret
from calibrant.server.openapi import TRACES
from calibrant.server.otlp import exporter_settings
from calibrant.store import Project
from calibrant.tracing.client import TOKEN_VARIABLE

SOURCE_FILE = "judge.py"
INSTRUMENTING = """\
# pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http openinference-instrumentation-openai
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)
"""


class Snippets:
    def __init__(self, project: Project, judge: Judge, url: str) -> None:
        self.project, self.judge, self.url = project, judge, url
        self.logs_url = f"{url}/api/projects/{quote(project.name, safe='')}/logs"
        layout = project.layout
        cells = next((row.cells for row in project.rows.page(limit=1)), {})
        self.inputs = {column: _sample(cells.get(column)) for column in inputs_needed(layout, [judge])}
        self.outputs = {column: _sample(cells.get(column)) for column in layout.outputs}
        self.output = next(iter(self.outputs.values())) if len(self.outputs) == 1 else self.outputs
        self.body = {"inputs": self.inputs, "output": self.output, "evaluation_metric_names": [judge.id]}

    def source(self) -> str:
        columns = _literal(self.inputs | self.outputs, indent=4)
        return f"from {SOURCE_FILE.removesuffix('.py')} import evaluate\n\nrow = {columns}\nprint(evaluate(**row))\n"

    def trace(self, remote: bool) -> str:
        arguments = _arguments(list(self.inputs))
        options = f"eval_func_names={_literal([self.judge.id])}"
        if renamed := {name: column for name, column in arguments.items() if name != column or is_secret(name)}:
            options += f", columns={_literal(renamed)}"
        where = f"url={_literal(self.url)}, project={_literal(self.project.name)})  # reads {TOKEN_VARIABLE}"
        values = "".join(f"\n    {name}={_literal(self.inputs[column])}," for name, column in arguments.items())
        return f"""\
from calibrant import Calibrant, trace

Calibrant({where if remote else f"project={_literal(str(self.project.place))})"}


@trace({options})
def respond({", ".join(arguments)}):
    return {_literal(self.output)}  # your application goes here


respond({values + chr(10) if values else ""})
"""

    def opentelemetry(self) -> str:
        address = self.url + TRACES.format(name=quote(self.project.name, safe=""))
        return exporter_settings(address, self.judge.id, f"${TOKEN_VARIABLE}")

    def curl(self) -> str:
        return f"""\
curl -sS {shlex.quote(self.logs_url)} \\
  -H "Authorization: Bearer ${TOKEN_VARIABLE}" \\
  -H "Content-Type: application/json" \\
  --data-raw {shlex.quote(_literal(self.body, indent=2))}
"""

    def typescript(self) -> str:
        body = _literal(self.body, indent=2).replace("\n", "\n  ")
        return f"""\
const logs = {_literal(self.logs_url)};
const headers = {{ Authorization: `Bearer ${{process.env.{TOKEN_VARIABLE}}}`, "Content-Type": "application/json" }};

async function main() {{
  const log = {body};
  // Send the same key again when you retry, and the call is logged once.
  const key = {{ "Idempotency-Key": crypto.randomUUID() }};
  const sent = await fetch(logs, {{ method: "POST", headers: {{ ...headers, ...key }}, body: JSON.stringify(log) }});
  if (!sent.ok) throw new Error(await sent.text());
  const {{ id }} = JSON.parse(await sent.text());

  // The status is "pending" until the judge has answered.
  console.log(await (await fetch(`${{logs}}/${{id}}`, {{ headers }})).text());
}}

main();
"""


def _literal(value: object, indent: int | None = None) -> str:
    """JSON of strings, lists and objects is also Python and TypeScript."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _sample(cell: object, length: int = 70) -> str:
    text = " ".join(cell_text(cell).split())
    return text[:length] + "…" * (len(text) > length) or "…"


def _arguments(columns: list[str]) -> dict[str, str]:
    """Each column, by a name that a Python parameter can have."""
    arguments: dict[str, str] = {}
    for column in columns:
        name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
        if not name.isidentifier() or keyword.iskeyword(name) or name in ("self", "cls"):
            name = f"input_{name}".rstrip("_")
        while name in arguments:
            name += "_"
        arguments[name] = column
    return arguments
