import pytest

from tests.support.builders import VERDICT, add_rows


@pytest.fixture
def task(project):
    """A choice in a project of 100 rows, whose even ones are of the topic "law", and whose answers grow longer."""
    add_rows(project, 100, topic=lambda n: "art" if n % 2 else "law", answer=lambda n: "word " * n, year=str)
    return project.tasks.save(VERDICT)
