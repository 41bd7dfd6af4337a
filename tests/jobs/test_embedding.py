import pytest

from calibrant.embeddings import embed
from calibrant.errors import UnfinishedError
from calibrant.jobs import Job
from tests.support.minilm import needs_minilm


@needs_minilm
def test_embedding_inside_a_job_shows_its_progress_and_can_be_stopped(project):
    ranges = iter([range(60), range(60, 120)])  # none that is made already would take any time
    job = Job(project, "embedding", "scores", lambda _: embed([f"Text {n}." for n in next(ranges)]), listed=False)
    assert job.run().shape == (60, 384)
    assert job.step[:3] == ("Embedding texts", 50, 60)
    job.stop.set()
    with pytest.raises(UnfinishedError):
        job.run()
