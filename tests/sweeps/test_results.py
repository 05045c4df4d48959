import json
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import minority_env as mg
from minority_agents import mixed_population
from minority_env.sweeps import SweepError, to_netcdf

sweep = partial(mg.sweep, progress=False)


def game(f_c, memory, seed, rounds=300):
    return mg.Simulation(mixed_population(21, f_c), memory=memory, seed=seed).run(rounds)


def test_each_cell_holds_the_statistics_of_its_own_game():
    data = sweep(game, {"f_c": [0.0, 0.5], "memory": [2, 3]}, runs=2)
    assert data.correlation.dims == ("f_c", "memory", "run", "cohort", "other_cohort")
    for index in np.ndindex(data.seed.shape):
        cell = data.isel(dict(zip(data.seed.dims, index, strict=True)))
        stats = game(cell.f_c.item(), cell.memory.item(), cell.seed.item())
        cell = cell.isel(state=slice(stats.game.states))
        for name, value in stats.as_dict().items():
            np.testing.assert_array_equal(cell[name], value)
    assert data.state_probability.sel(memory=2, state=slice(4, None)).isnull().all()


@pytest.mark.slow
def test_provenance_and_seeds_survive_netcdf(tmp_path):
    data = sweep(game, {"f_c": [0.5], "memory": [2]}, runs=2, seed=2**40, settings={"rounds": 50})
    data.to_netcdf(tmp_path / "data.nc")
    read = xr.load_dataset(tmp_path / "data.nc")
    xr.testing.assert_identical(read, data)
    assert read.seed.dtype == np.int64
    assert json.loads(read.attrs["settings"]) == {"rounds": 50}
    assert int(read.attrs["seed"]) == 2**40
    assert (read.attrs["experiment"], read.attrs["version"]) == ("game", version("minority-env"))


def test_arrays_can_name_their_axes():
    def experiment(seed):
        return {
            "pair": ("agent", [1, 2]),
            "table": (("agent", "side"), np.eye(2, 3)),
            "labelled": xr.DataArray([1, 2, 3], dims="side"),
            "unnamed": (5, 6),
            "cohort_reward": [0.5],
        }

    assert {name: value.dims[1:] for name, value in sweep(experiment, {}).items()} == {
        "pair": ("agent",),
        "table": ("agent", "side"),
        "labelled": ("side",),
        "unnamed": ("unnamed_axis_0",),
        "cohort_reward": ("cohort",),
    }


def test_netcdf_holds_empty_arrays_greek_names_and_mixed_axes(tmp_path):
    def experiment(seed, **point):
        return {"none": np.zeros((2, 0), np.int8), "\u03c3": np.uint64(2**63), "yes": True}

    data = sweep(experiment, {"\u03b2": [1, 2], "mixed": [None, "a", 2]})
    to_netcdf(data, tmp_path / "data.nc")
    read = xr.load_dataset(tmp_path / "data.nc")
    xr.testing.assert_identical(read, data.assign_coords(mixed=["None", "a", "2"]))
    assert [values.dtype for values in read.values()] == [np.int8, np.uint64, bool]


@pytest.mark.slow
@pytest.mark.parametrize(
    "labelled",
    [
        lambda lags: xr.DataArray(10 * lags, {"lag": lags}),
        lambda lags: xr.Dataset({"value": ("lag", 10 * lags)}, {"lag": lags}),
        lambda lags: pd.Series(10 * lags, pd.Index(lags, name="lag")),
        lambda lags: pd.DataFrame({"value": 10 * lags, "lag": lags}).set_index("lag"),
        lambda lags: {"value": ("lag", 10 * lags), "other": xr.DataArray(lags, {"lag": lags})},
    ],
)
def test_labels_are_kept_and_runs_are_aligned_by_them(store, labelled):
    def experiment(k, seed):
        return labelled(np.array([k + 1, k]))

    assert sweep(experiment, {"k": [2]}, store=store).lag.values.tolist() == [3, 2]
    data = sweep(experiment, {"k": [1, 2]}, store=store)
    assert data.lag.values.tolist() == [1, 2, 3]
    np.testing.assert_array_equal(data.value.sel(run=0), [[10, 20, np.nan], [np.nan, 20, 30]])
    assert data.identical(mg.load_sweep(store))
    with pytest.raises(ValueError, match="other axes or labels"):
        sweep(lambda k, seed: labelled(np.array([k + 2, k])), {"k": [1]}, store=store, replays=2)


def test_tables_keep_both_axes_and_words_as_labels():
    def experiment(side, seed):
        return {"table": pd.DataFrame({side: [1, 2], "both": [3, 4]}, [0.5, 0.25])}

    table = sweep(experiment, {"side": ["left", "right"]}).table.sel(table_axis_0=0.25, run=0)
    assert table.table_axis_1.values.tolist() == ["left", "both", "right"]
    np.testing.assert_array_equal(table, [[2, 4, np.nan], [np.nan, 4, 2]])


def test_masked_values_are_nan():
    masked = np.ma.masked_greater([1, 999], 100)
    results = {"one": masked, "named": ("i", masked), "nested": [[masked]], "none": np.ma.masked}
    data = sweep(lambda seed: results, {}).squeeze()
    for name in "one", "named", "nested":
        np.testing.assert_array_equal(data[name], [1, np.nan])
    assert data.none.isnull()


def test_a_list_of_labelled_arrays_is_refused_and_one_of_their_items_is_not():
    by_lag = xr.DataArray([0.5, 0.25], {"lag": [1, 2]})
    for each in by_lag, by_lag.to_series():
        with pytest.raises(SweepError, match="would lose their labels"):
            sweep(lambda seed, each=each: {"acf": (("cohort", "lag"), [each, each])}, {})
    assert sweep(lambda seed: {"acf": list(by_lag)}, {}).acf.values.tolist() == [[0.5, 0.25]]


def test_numbers_and_named_tuples_are_results_too():
    class Pair(NamedTuple):
        low: int
        high: int | None

    assert sweep(lambda seed: 1.5, {}).value.item() == 1.5
    data = sweep(lambda seed: Pair(1, None), {})
    assert data.low.item() == 1
    assert data.high.isnull().item()


def test_types_are_kept_unless_there_are_gaps():
    def experiment(x, seed):
        return {"flag": x > 0, "count": x, "wide": x or 0.5} | ({"rare": 2**40 + 1} if x else {})

    data = sweep(experiment, {"x": [0, 1]}).squeeze("run")
    assert (data.flag.dtype, data["count"].dtype) == (bool, np.int64)
    assert data.wide.values.tolist() == [0.5, 1]
    np.testing.assert_array_equal(data.rare, [np.nan, 2**40 + 1])


def test_a_result_that_repeats_a_coordinate_is_dropped():
    data = sweep(lambda rounds, seed: game(0.5, 2, seed, rounds), {"rounds": [10, 20]})
    assert data.rounds.values.tolist() == [10, 20]


def test_a_reused_array_is_copied():
    buffer = np.zeros(1)

    def experiment(x, seed):
        buffer[:] = x
        return buffer

    assert sweep(experiment, {"x": [1, 2]}).value.values.ravel().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [
        (lambda x, seed: None, "must return statistics"),
        (lambda x, seed: {"a": "text"}, "real numbers"),
        (lambda x, seed: {1: 1}, "must be strings"),
        (lambda x, seed: {"a": ("i", np.eye(2))}, "needs 2 different axis names"),
        (lambda x, seed: pd.Series([1, 2], [0, 0]), "a label twice"),
        (lambda x, seed: pd.Series([1], [pd.Timestamp(0)]), "must be numbers or strings"),
        (lambda x, seed: {"x": x + 1}, "'x' names two things"),
        (lambda x, seed: {"a": ("run", [1])}, "'run' names two things"),
        (lambda x, seed: {"a": ("b", [1]), "b": 1}, "'b' names two things"),
        (lambda x, seed: {"a": np.zeros((2,) * x)}, "only their lengths may differ"),
    ],
)
def test_a_result_that_fits_no_dataset_fails_its_run_and_is_not_stored(store, experiment, cause):
    with pytest.raises(SweepError, match=cause) as caught:
        sweep(experiment, {"x": [1, 2]}, store=store)
    assert mg.load_sweep(store).identical(caught.value.data)


def test_results_that_will_never_fit_in_memory_stop_the_sweep_at_the_first():
    calls = []
    with pytest.raises(ValueError, match="1,000,000 runs would take") as caught:
        sweep(lambda seed: calls.append(seed) or np.zeros(10**6), {}, runs=10**6)
    assert len(calls) == 1
    assert caught.value.data.attrs["finished_runs"] == 0


def test_a_result_that_is_too_large_once_padded_does_not_take_the_others_with_it():
    def experiment(x, seed):
        return {"small": x + 1, "ragged": np.zeros((10**7, 0) if x else (0, 10**7))}

    with (
        pytest.warns(UserWarning, match="lacks a result"),
        pytest.raises(ValueError, match="'ragged' of every run") as caught,
    ):
        sweep(experiment, {"x": [0, 1]})
    assert caught.value.data.small.values.tolist() == [[1], [2]]


@pytest.mark.slow
@given(
    st.data(),
    arrays.boolean_dtypes() | arrays.integer_dtypes(sizes=(8, 16, 32)) | arrays.floating_dtypes(),
    st.integers(0, 3),
)
def test_ragged_arrays_come_back_from_a_store(tmp_path_factory, source, dtype, ndim):
    shapes = st.tuples(*[st.integers(0, 3)] * ndim)
    sent = source.draw(st.lists(arrays.arrays(dtype, shapes), min_size=1, max_size=4))
    store = tmp_path_factory.mktemp("arrays") / "sweep.db"
    sweep(lambda x, seed: {"odd": True, "a": sent[x].T}, {"x": range(len(sent))}, store=store)
    for original, cell in zip(sent, mg.load_sweep(store).a.values[:, 0], strict=True):
        inside = np.zeros(cell.shape, bool)
        inside[tuple(map(slice, original.T.shape))] = True
        np.testing.assert_array_equal(np.asarray(cell)[inside], original.T.ravel())
        assert np.isnan(np.asarray(cell)[~inside]).all()


def test_an_axis_of_floats_and_huge_integers_keeps_every_label():
    values = [0.5, 2**53, 2**53 + 1]
    assert sweep(lambda x, seed: x % 10, {"x": values}).x.values.tolist() == values


def test_a_refused_export_keeps_the_old_file(tmp_path):
    mg.sweeps.to_netcdf(sweep(lambda seed: {"loss": 1}, {}), path := tmp_path / "results.nc")
    with pytest.raises(ValueError, match="train/loss"):
        mg.sweeps.to_netcdf(sweep(lambda seed: {"train/loss": 2}, {}), path)
    assert xr.load_dataset(path).loss.item() == 1
