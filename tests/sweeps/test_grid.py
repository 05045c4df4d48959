import hashlib
import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import Classical, CoinFlip

sweep = partial(mg.sweep, progress=False)


def nothing(**keywords):
    return {"zero": 0}


def seeds(grid, **keywords):
    return sweep(nothing, grid, **keywords).seed


@pytest.mark.slow
def test_seeds_follow_the_documented_formula():
    start = int.from_bytes(hashlib.sha256(b'7 {"a":"x","b":2}').digest()[:7], "big")
    expected = [(start + run * 0x13C6EF372FE94F) % 2**53 for run in range(5000)]
    assert seeds({"b": [2.0], "a": ["x"]}, runs=5000, seed=7).values.ravel().tolist() == expected


def test_a_seed_ignores_the_rest_of_the_grid_and_its_order():
    small = seeds({"x": [0.5], "y": ["b"]}, runs=2)
    large = seeds({"y": ["a", "b"], "x": [1.0, 0.5, 0.0]}, runs=5)
    assert (large.sel(x=0.5, y="b", run=[0, 1]).values == small.values.ravel()).all()


@pytest.mark.slow
def test_every_point_run_and_sweep_has_its_own_seed():
    grid = {"x": range(30), "y": [None, True, "1", 1, 1.5]}
    drawn = np.concatenate([seeds(grid, runs=20, seed=seed).values.ravel() for seed in range(2)])
    assert len(set(drawn)) == 6000


def test_the_experiment_gets_the_recorded_seed_as_a_plain_int():
    data = sweep(lambda x, seed: {"got": seed, "plain": type(seed) is int}, {"x": [1, 2]}, runs=3)
    assert (data.got == data.seed).all()
    assert data.plain.all()


@pytest.mark.parametrize(
    ("one", "other"),
    [(0.3, np.float64(0.3)), (0.3, 0.1 * 3), (0.3, np.float32(0.3)), (1, 1.0), (1, np.int8(1)),
     (0, -0.0), ("a", np.str_("a")), (True, np.True_)],
)  # fmt: skip
def test_spellings_of_one_value_are_one_point(one, other):
    assert seeds({"x": [one]}).item() == seeds({"x": [other]}).sel(x=one).item()
    with pytest.raises(ValueError, match="twice"):
        seeds({"x": [one, other]})


def test_rounding_noise_is_removed_and_nothing_else():
    noisy, exact = np.linspace(0, 1, 101), [223 / 301, 1 / 3, 1e-300, 0.3 + 1e-13, np.inf]
    data = sweep(lambda x, seed: {"got": x}, {"x": [*noisy, *exact]})
    assert data.got.values.ravel().tolist() == [k / 100 for k in range(101)] + exact


def test_values_arrive_as_the_built_in_type_that_they_were_given_as():
    got = []
    sweep(
        lambda x, seed: got.append(x) or 0,
        {"x": [np.int64(3), 4.0, None, True]},
        replays=0,
    )
    assert list(map(type, got)) == [int, float, type(None), bool]


def test_none_stays_none_among_strings():
    assert seeds({"x": [None, "a"]}).x.values.tolist() == [None, "a"]


def test_objects_arrive_as_they_are_and_are_labelled_by_what_is_not_default():
    labelled = {
        "Classical(n=2, strategies=3)": Classical(2, 3, inverse_temperature=None),
        "[CoinFlip(n=1), CoinFlip(n=2)]": [CoinFlip(1), CoinFlip(2)],
        "nothing": nothing,
        "nothing(a=1)": partial(nothing, a=1),
        "[0, 1]": np.arange(2),
        "sign": "sign",
    }
    objects = list(labelled.values())
    data = sweep(lambda x, seed: [x is each for each in objects].index(True), {"x": objects})
    assert data.value.sel(x=list(labelled), run=0).values.tolist() == list(range(6))


def test_long_objects_that_differ_only_at_the_end_have_short_labels_of_their_own():
    for length in 500, 5000:
        labels = seeds({"x": [np.r_[np.zeros(length), k] for k in (1, 2)]}).x.values
        assert len(set(labels)) == 2
        assert max(map(len, labels)) <= 100


def test_a_dict_names_the_values_and_a_failure_holds_the_value_itself():
    with pytest.raises(mg.SweepError, match="x='none'") as caught:
        sweep(lambda x, seed: 1 / len(x), {"x": {"two": [1, 2], "none": []}})
    assert caught.value.data.value.sel(x="two").item() == 0.5
    assert caught.value.failures[0].point == {"x": []}


def test_every_point_has_a_run_before_any_has_two():
    order = []
    sweep(lambda x, seed: order.append(x) or 0, {"x": [1, 2, 3]}, runs=2, replays=0)
    assert order == [1, 2, 3, 1, 2, 3]


def test_an_empty_grid_is_one_point():
    assert sweep(nothing, {}, runs=3).zero.dims == ("run",)


@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({"grid": [1, 2]}, TypeError, "a grid is a dict"),
        ({"grid": {"x": 3}}, TypeError, "settings="),
        ({"grid": {"x": "abc"}}, TypeError, "a list of values"),
        ({"grid": {"x": []}}, ValueError, "from 1 to"),
        ({"grid": {"x": itertools.count()}}, ValueError, "1,000,000"),
        ({"grid": {"x": [np.nan]}}, ValueError, "NaN"),
        ({"grid": {"x": [lambda: 1, lambda: 2]}}, ValueError, "twice: name them"),
        ({"grid": {"seed": [1]}}, ValueError, "cannot be on the grid"),
        ({"grid": {3: [1]}}, TypeError, "strings"),
        ({"grid": {"y": [1]}}, TypeError, "must take the keywords"),
        ({"experiment": lambda x: 0}, TypeError, "seed"),
        ({"experiment": 3}, TypeError, "must be a function"),
        ({"settings": {"x": 1}}, ValueError, "cannot be in settings"),
        ({"settings": [1]}, TypeError, "settings must be a dict"),
        ({"runs": 0}, ValueError, "runs"),
        ({"runs": 2.5}, TypeError, "runs"),
        ({"runs": 10**9}, ValueError, "at most 100,000,000 runs"),
        ({"seed": -1}, ValueError, "seed"),
        ({"seed": None}, TypeError, "seed"),
        ({"workers": 0}, ValueError, "workers"),
        ({"replays": -1}, ValueError, "replays"),
        ({"workers": -2}, ValueError, "-1 for all cores"),
        ({"executor": "fibres"}, TypeError, "executor"),
    ],
)
def test_bad_arguments_are_refused_before_a_store_is_made(store, keywords, error, cause):
    with pytest.raises(error, match=cause):
        sweep(**{"experiment": lambda x, seed: 0, "grid": {"x": [1]}, "store": store} | keywords)
    assert not list(store.parent.iterdir())


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@pytest.mark.slow
@given(
    grid=st.dictionaries(st.text(max_size=3), st.lists(VALUES, max_size=3), max_size=3),
    runs=st.integers(0, 3),
    seed=st.integers(-1, 2**70),
)
def test_any_grid_is_swept_and_stored_or_clearly_refused(tmp_path_factory, grid, runs, seed):
    store = tmp_path_factory.mktemp("grids") / "sweep.db"
    try:
        data = sweep(
            lambda **given: {"heard": given["seed"]}, grid, runs=runs, seed=seed, store=store
        )
    except ValueError:
        assert not store.exists()
        return
    assert data.heard.shape == (*map(len, grid.values()), runs)
    assert (data.heard == data.seed).all()
    assert data.identical(mg.load_sweep(store))
