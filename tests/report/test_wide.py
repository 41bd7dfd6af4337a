"""What is shown of a task with very many outcomes."""

import numpy as np

from calibrant import charts
from calibrant.analysis.length import _clear_of_zero
from calibrant.analysis.pictures import Matrix, Picture, Spot


def test_a_large_matrix_shows_its_commonest_outcomes_and_a_click_names_the_right_cell():
    counts = np.diag(np.arange(1, 41))
    counts[39, 12] = 5
    picture = Picture([Matrix([f"o{n}" for n in range(40)], counts)], *np.zeros((3, 0)))
    figure = charts.picture_figure(picture, chosen=Spot(39, 12))
    assert figure.layout.xaxis.ticktext == tuple(f"o{n}" for n in range(10, 40))
    cells = figure.data[-1]
    assert list(cells.customdata[list(zip(cells.y, cells.x, strict=True)).index((29, 2))]) == [39, 12, 0]
    assert (figure.layout.shapes[0].x0, figure.layout.shapes[0].y0) == (1.5, 28.5)


def test_draws_that_merely_all_miss_zero_prove_nothing_among_200_outcomes():
    near, far = (np.concatenate([[middle], np.linspace(middle - 0.9, middle + 0.9, 2000)]) for middle in (1, 3))
    assert _clear_of_zero(near, 0.025 / 3) and _clear_of_zero(far, 0.025 / 200)
    assert not _clear_of_zero(near, 0.025 / 200)
