import pytest

from calibrant.embeddings import embed
from calibrant.jobs import Job, UnfinishedError
from tests.support.minilm import needs_minilm


@needs_minilm
def test_embedding_inside_a_job_shows_its_progress_and_can_be_stopped(project):
    job = Job(project, "embedding", "scores", lambda _: embed(["A text."] * 60), listed=False)
    assert job.run().shape == (60, 384)
    assert job.step[:3] == ("Embedding texts", 50, 60)
    job.stop.set()
    with pytest.raises(UnfinishedError):
        job.run()
