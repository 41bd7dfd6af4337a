import pytest

from calibrant.alignment.build import align
from tests.support.aligning import imitate


@pytest.fixture
def build(llm):
    """Aligns a task with the scripted model, which imitates its examples unless a test gives it another script."""
    llm.script = imitate

    def build(project, task="verdict", model="scripted", **options):
        return align(project, task, f"openai/{model}", api_base=llm.url, **options)

    return build
