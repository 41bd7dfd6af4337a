"""People at a real server, without a browser: they speak to it as Streamlit's page and the labelling screen do."""

import json
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.usual.build import Opinions, Shape
from tests.support.labelling import entry

SECONDS_A_ROW = 2
"""Far quicker than anyone reads, so that every page finds new labels."""


class Tab:
    def __init__(self, url: str, project: str) -> None:
        self.project = project
        address = url.replace("http", "ws", 1) + "/_stcore/stream"
        self.socket = connect(address, origin=url, subprotocols=["streamlit"], max_size=None, proxy=None)

    def run(self, page: str, widget=None, fragment: str = "", **query: str) -> list:
        """Returns what was drawn. `widget` is an id with its new value."""
        message = BackMsg()
        asked = message.rerun_script
        asked.page_name, asked.fragment_id = page, fragment
        asked.query_string = urlencode({"project": self.project, **query})
        if widget:
            asked.widget_states.widgets.add(id=widget[0], json_value=json.dumps(widget[1]))
        self.socket.send(message.SerializeToString())
        drawn = []
        while True:
            reply = ForwardMsg.FromString(self.socket.recv(timeout=300))
            if reply.delta.new_element.HasField("exception"):
                raise RuntimeError(f"{page} failed: {reply.delta.new_element.exception.message}")
            if reply.HasField("delta"):
                drawn.append(reply.delta)
            elif reply.HasField("script_finished") and reply.script_finished != reply.FINISHED_EARLY_FOR_RERUN:
                return drawn

    def close(self) -> None:
        self.socket.close()


class Annotator(Tab):
    def __init__(self, url: str, project: str, name: str) -> None:
        super().__init__(url, project)
        self.name = name
        self._read(self.run("annotate", annotator=name))

    def _read(self, drawn: list) -> None:
        delta = next(delta for delta in drawn if delta.new_element.HasField("bidi_component"))
        screen = delta.new_element.bidi_component
        self._screen, self._fragment, self.reply = screen.id, delta.fragment_id, json.loads(screen.json)["reply"]

    def save(self, row: int, answers) -> None:
        """Each answer is (task, answer)."""
        self.send(entry(row, *answers, seconds=SECONDS_A_ROW))

    def send(self, sent, on_screen: int | None = None) -> None:
        """Returns once the server has acknowledged the entry."""
        request = {"id": secrets.token_hex(4), "entries": [sent.model_dump(mode="json")], "on_screen": on_screen}
        request |= {"have": self.reply["queue"], "edition": self.reply["edition"]}
        self._read(self.run("annotate", (self._screen, {"request": request}), self._fragment, annotator=self.name))
        assert self.reply["received"] == [sent.key] and not self.reply["refusals"], self.reply


@contextmanager
def labelling(url: str, project, shape: Shape):
    """Three of the project's people label meanwhile. Yields the list to which each save's seconds are added."""
    stop, waits, tasks = threading.Event(), [], project.tasks.all()
    people = [Annotator(url, project.name, name) for name in shape.annotators[:3]]

    def work(person: Annotator) -> None:
        opinions, row = Opinions(shape, person.name), None
        time.sleep(people.index(person) * SECONDS_A_ROW / len(people))
        while not stop.wait(SECONDS_A_ROW):
            row = next(iter(person.reply["queue"]), row)  # when none is left, they revise their last
            start = time.perf_counter()
            person.save(row, zip(tasks, opinions.on(row, 0.15), strict=True))
            waits.append(time.perf_counter() - start)

    with ThreadPoolExecutor(len(people)) as pool:
        working = [pool.submit(work, person) for person in people]
        try:
            yield waits
        finally:
            stop.set()
    for person, done in zip(people, working, strict=True):
        person.close()
        done.result()
