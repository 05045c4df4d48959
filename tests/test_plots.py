import matplotlib
import numpy as np
import pytest
import xarray as xr

from minority_env import plots

NAN = np.nan


def runs(values, x):
    return xr.DataArray(values, dims=("x", "run"), coords={"x": x})


def test_mean_and_error_leave_out_missing_runs():
    values = runs([[1, 2, 6], [1, NAN, 3], [NAN, 5, NAN], [NAN, NAN, NAN]], range(4))
    mean, error = plots.mean_and_error(values)
    np.testing.assert_allclose(mean, [3, 2, 5, NAN])
    np.testing.assert_allclose(error, [(7 / 3) ** 0.5, 1, NAN, NAN])


def test_a_band_runs_left_to_right_within_its_errors():
    _, (axes,) = plots.panels()
    line = plots.band(axes, runs([[1, 3], [10, 14]], [1.0, 0.0]).T, errors=2, label="ours")
    assert line.get_xydata().tolist() == [[0, 12], [1, 2]]
    corners = set(map(tuple, axes.collections[0].get_paths()[0].vertices.tolist()))
    assert corners == {(0, 8), (0, 16), (1, 0), (1, 4)}
    assert (line.get_label(), line.get_color()) == ("ours", plots.BLUE)


def test_a_band_needs_runs_and_one_other_dimension():
    with pytest.raises(ValueError, match=r"\.sel"):
        plots.band(plots.panels()[1][0], runs([[1]], [0]).expand_dims("y"))


def test_panels_are_lettered_and_no_global_setting_changes():
    before = dict.copy(matplotlib.rcParams)
    figure, grid = plots.panels(2, 2)
    assert [axes.get_title("left") for axes in grid] == ["(a)", "(b)", "(c)", "(d)"]
    assert figure.canvas.manager is None
    assert dict.copy(matplotlib.rcParams) == before


@pytest.mark.slow
def test_the_suffix_names_the_format(tmp_path):
    figure, (axes,) = plots.panels()
    plots.band(axes, runs(np.random.default_rng(0).random((20, 3)), range(20)), label="ours")
    assert plots.benchmark(axes).get_ydata() == [0.25, 0.25]
    plots.legend(axes)
    for name, start in ("picture.PNG", b"\x89PNG"), ("vector.pdf", b"%PDF"):
        plots.save(figure, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
