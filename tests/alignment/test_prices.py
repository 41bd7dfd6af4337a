"""A build stores the prices as they stand when it ends."""

from calibrant.alignment.build import align
from tests.support.aligning import fill, imitate
from tests.support.judging import add_judge


def test_a_price_that_is_stated_during_a_build_is_kept(project, llm):
    def build_while(change):
        fill(project, 12)
        changes = [change]

        def script(request):
            with llm.counting:
                while changes:
                    changes.pop()()
            return imitate(request)

        llm.script = script
        align(project, "verdict", from_judge="j", max_calls=60)
        return project.judges.get("verdict (LLM)")

    fill(project, 12)
    add_judge(project, llm.judge())
    aligned = build_while(lambda: add_judge(project, llm.judge(), price={"input": 1, "output": 2}))
    assert aligned.connection.prices["scripted"].input == 1

    own = {"scripted": {"input": 7, "output": 7}}
    aligned = build_while(lambda: project.judges.amend_connection(aligned.version, prices=own, timeout=9))
    assert (aligned.connection.prices["scripted"].input, aligned.connection.timeout) == (7, 9)
