"""A record of each key press, made in the page but apart from the screen's own code."""

from typing import Any, NamedTuple

from benchmarks.labelling.projects import OUTCOMES
from calibrant.store import Project
from tests.support.labelling import labels_by

# It listens before the screen does, reads the row from its text, and stops the clock once another has been drawn.
SCRIPT = r"""
window.presses = [];
function rowShown() {
  const root = document.querySelector("[data-testid=stBidiComponentIsolated]")?.shadowRoot ?? document;
  return Number(/Answer (\d+)\./.exec(root.querySelector("#work:not([hidden]) .outputs")?.textContent)?.[1]) || null;
}
addEventListener("keydown", (event) => {
  const press = { key: event.key, row: rowShown(), ms: null };
  presses.push(press);
  const look = () => {
    if ([null, press.row].includes(rowShown())) return requestAnimationFrame(look);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => (press.ms = performance.now() - event.timeStamp);
    port2.postMessage(null);
  };
  requestAnimationFrame(look);
}, true);
"""


class Tally(NamedTuple):
    presses: int
    right: int
    """Presses whose answer is stored, on the row that was on screen."""
    stray: int
    """Stored labels that no press accounts for."""


def tally(project: Project, name: str, page: Any) -> Tally:
    pressed = [(press["row"], OUTCOMES[int(press["key"]) - 1]) for press in page.evaluate("presses")]
    stored = set(labels_by(project, name, project.tasks.get("verdict")).items())
    return Tally(len(pressed), len(stored & set(pressed)), len(stored - set(pressed)))
