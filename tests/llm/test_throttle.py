import asyncio
import threading
import time
from unittest import mock

import pytest

from calibrant.llm.throttle import Throttle
from tests.support.judging import add_judge, fill, run_one
from tests.support.scripted_llm import DROP, Fail


def test_it_starts_at_8_and_grows_to_64():
    throttle = Throttle()
    assert throttle.limit == 8
    for _ in range(200):
        throttle.succeeded(1, timeout=120)
    assert throttle.limit == 64


def test_a_burst_of_refusals_halves_it_once_and_then_it_grows_by_one_a_round():
    throttle, sent_at = Throttle(), time.monotonic()
    for _ in range(8):
        throttle.overloaded(sent_at)
    assert throttle.limit == 4
    for _ in range(5):
        throttle.succeeded(1, timeout=120)
    assert throttle.limit == 5


def test_it_falls_before_a_queue_at_the_server_reaches_the_time_out():
    throttle, queue, waits = Throttle(), list(range(1, 9)), []
    for _ in range(300):  # a server that takes one call at a time, and 10 s for each
        waits.append(10 * queue.pop(0))
        throttle.succeeded(waits[-1], timeout=120)
        queue += range(len(queue) + 1, throttle.limit + 1)
    assert max(waits) < 120


def test_a_cancelled_wait_gives_its_turn_back():
    async def scene():
        throttle = Throttle(most=1)

        async def call():
            async with throttle.turn():
                await asyncio.sleep(0)

        tasks = [asyncio.create_task(call()) for _ in range(3)]
        await asyncio.sleep(0)
        tasks[1].cancel()
        await asyncio.wait(tasks)
        return throttle.in_flight

    assert asyncio.run(scene()) == 0


def test_a_run_grows_from_8_calls_in_flight_to_64(project, llm):
    fill(project, 8 + 16 + 32 + 64)
    add_judge(project, llm.judge())
    rounds = [threading.Barrier(size, timeout=30) for size in (8, 16, 32, 64)]
    turns = iter([barrier for barrier in rounds for _ in range(barrier.parties)])

    def script(request):
        next(turns).wait()

    llm.script = script
    assert run_one(project).answered == 120
    assert llm.most_in_flight == 64


def test_a_server_that_turns_away_all_but_two_calls_answers_every_row(project, llm, judge):
    fill(project, 40)
    judge()
    seats = threading.Semaphore(2)

    def script(request):
        if not seats.acquire(blocking=False):
            return Fail(429)
        time.sleep(0.02)
        return seats.release()

    llm.script = script
    assert run_one(project).answered == 40


def test_a_slow_server_that_takes_one_call_at_a_time_answers_every_row(project, llm, judge):
    fill(project, 10)
    judge(timeout=0.7)
    worker = threading.Lock()

    def script(request):
        with worker:  # it goes on with calls that have timed out, as real ones do
            time.sleep(0.12)

    llm.script = script
    progress = run_one(project)
    assert (progress.answered, progress.failed) == (10, 0)


def test_waiting_in_the_servers_queue_is_no_time_out_but_being_passed_over_is():
    async def outlasts(replies):
        throttle = Throttle()
        async with throttle.deadline(0.01):
            for _ in range(replies):
                time.sleep(0.02)
                with mock.patch("time.monotonic", return_value=time.monotonic() + 60):  # fresh however slow we are
                    throttle.succeeded(1, timeout=120)
            await asyncio.sleep(0.3)
        return True

    assert asyncio.run(outlasts(replies=7))
    for replies in (0, 8):
        with pytest.raises(TimeoutError):
            asyncio.run(outlasts(replies))


def test_a_server_that_never_replies_is_given_up_on(project, llm):
    fill(project, 100)
    add_judge(project, llm.judge(), timeout=0.05)
    done = threading.Event()
    llm.script = lambda _: done.wait(60) and DROP
    assert run_one(project).halted.startswith("No call gets a reply within 0.05 s.")
    done.set()


def test_the_default_time_out_grows_for_a_model_that_needs_longer(project, llm, monkeypatch):
    monkeypatch.setattr("calibrant.llm.client.TIMEOUT", 0.4)
    fill(project, 1)
    add_judge(project, llm.judge())
    llm.script = lambda _: time.sleep(0.6)
    assert run_one(project).answered == 1
