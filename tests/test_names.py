import pytest

from calibrant.names import in_percent


@pytest.mark.parametrize(
    "share, shown",
    [(0, "0"), (1e-7, "0.00001"), (1 / 300, "0.3"), (0.5, "50"), (299 / 300, "99.7"), (0.9999, "99.99"), (1, "100")],
)
def test_a_share_reads_as_none_or_all_only_when_it_is(share, shown):
    assert in_percent(share) == shown
