"""Whatever an experiment returns is checked, copied and converted into a `Result`.

pandas and xarray objects are known by their attributes, since importing either takes a second.
"""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from minority_env.game.statistics import ResourceStatistics, Statistics
from minority_env.sweeps.grid import Run
from minority_env.sweeps.results import NUMBER_KINDS, Field, Labels, Layout, Numbers, Result

_SCALAR_TYPES = frozenset({bool, int, float, np.bool_, np.int64, np.float64})
_UNLABELLED_TYPES = _SCALAR_TYPES | {list, np.ndarray}


def as_result(returned: object, run: Run) -> Result:
    """Convert what the experiment returned for `run`, or raise if no dataset could hold it."""
    coordinates = run.point | {"run": run.number, "seed": run.seed}
    measures = _by_name(returned)
    known_dims = _known_dims(returned, measures)
    fields = []
    data = []
    for name, value in measures.items():
        if name in coordinates and np.asarray(value).ndim == 0 and value == coordinates[name]:
            continue  # The dataset has this already, as a coordinate.
        if type(value) in _UNLABELLED_TYPES:  # Most values are, and this way is quicker.
            values = _numbers(name, value)
            field = _unlabelled_field(name, known_dims.get(name, ()), values.dtype, values.shape)
        else:
            field, values = _labelled_field(name, value, known_dims.get(name, ()))
        fields.append(field)
        data.append(values.tobytes())
    return Result(_with_shared_labels(fields), b"".join(data))


def _by_name(returned: Any) -> Mapping[str, object]:
    """Return each number or array in `returned` by its name."""
    if type(returned) is dict:
        measures = returned
    elif hasattr(returned, "as_dict"):
        measures = returned.as_dict()
    elif hasattr(returned, "_asdict"):  # It is a named tuple.
        measures = returned._asdict()
    elif hasattr(returned, "data_vars"):  # It is an xarray Dataset.
        measures = dict(returned.data_vars)
        for name, values in returned.coords.items():
            if name not in returned.dims and values.dtype.kind in NUMBER_KINDS:
                measures[name] = values
    elif hasattr(type(returned), "columns"):  # It is a DataFrame.
        measures = dict(returned.rename_axis(returned.index.name or "index").items())
    elif isinstance(returned, Mapping):
        measures = dict(returned)
    elif isinstance(returned, int | float) or hasattr(returned, "__array__"):
        measures = {"value": returned}
    else:
        measures = {}
    if not isinstance(measures, Mapping) or not measures:
        raise TypeError(
            "an experiment must return statistics, or a dict of numbers and arrays, "
            f"not {returned!r:.80}"
        )
    return measures


def _known_dims(returned: object, measures: Mapping[str, object]) -> Mapping[str, tuple[str, ...]]:
    """Return the names of the axes of the game's own measures."""
    # A dict may have come from `as_dict`, which leaves those names behind.
    by_resource = "utilization" in measures or getattr(measures.get("correlation"), "ndim", 0) == 3
    statistics = ResourceStatistics if by_resource and "waste" in measures else Statistics
    return getattr(returned, "DIMENSIONS", statistics.DIMENSIONS)


@functools.lru_cache(1024)
def _unlabelled_field(
    name: object, dims: tuple[str, ...], dtype: np.dtype, shape: tuple[int, ...]
) -> Field:
    """Make a field whose axes are called `dims`, or are numbered if `dims` does not fit."""
    if not isinstance(name, str):
        raise TypeError(f"the names of results must be strings, not {name!r}")
    if len(dims) != len(shape):
        dims = tuple(f"{name}_axis_{axis}" for axis in range(len(shape)))
    return Field(name, dims, dtype.str, shape)


def _labelled_field(name: str, value: object, known_dims: tuple[str, ...]) -> tuple[Field, Numbers]:
    """Convert a value that may name its axes, or label the places along them."""
    given_dims = None
    if isinstance(value, tuple) and len(value) == 2 and _are_names(value[0]):
        given_dims, value = value
    own_dims, indexes = _own_axes(value)
    values = _numbers(name, value)
    dims = _unlabelled_field(name, known_dims, values.dtype, values.shape).dims
    if given_dims is not None:
        dims = (given_dims,) if isinstance(given_dims, str) else tuple(given_dims)
    elif own_dims:
        pairs = zip(own_dims, dims, strict=True)
        dims = tuple(own if isinstance(own, str) else fallback for own, fallback in pairs)
    if not len(set(dims)) == len(dims) == values.ndim:
        raise ValueError(
            f"the result {name!r} has shape {values.shape}, so it needs {values.ndim} different "
            f"axis names, not {dims}"
        )
    labels = tuple(_labels(name, index) for index in indexes)
    return Field(name, dims, values.dtype.str, values.shape, labels if any(labels) else ()), values


def _own_axes(value: object) -> tuple[Sequence[object], Sequence[object]]:
    """Return the names and the indexes of the axes of an xarray or pandas object."""
    if hasattr(value, "dims"):
        by_dim = getattr(value, "indexes", {})
        return value.dims, [by_dim.get(dim) for dim in value.dims]
    indexes = getattr(value, "axes", [])
    return [index.name for index in indexes], indexes


def _are_names(dims: object) -> bool:
    if isinstance(dims, tuple | list):
        return all(isinstance(dim, str) for dim in dims)
    return isinstance(dims, str)


def _numbers(name: str, value: object) -> Numbers:
    """Convert `value` to an array, with NaN for None and for masked values."""
    if isinstance(value, list | tuple):
        leaves = list(_leaves(value))
        if any(getattr(leaf, "indexes", None) or getattr(leaf, "axes", None) for leaf in leaves):
            raise TypeError(
                f"the result {name!r} is a list of labelled arrays, which would lose their labels: "
                "join them with xarray.concat or pandas.concat, or list their .values"
            )
        if any(isinstance(leaf, np.ma.MaskedArray) for leaf in leaves):
            value = np.ma.stack([_numbers(name, item) for item in value])
    values = np.asarray(np.nan if value is None else value)
    if values.dtype.kind not in NUMBER_KINDS:
        raise TypeError(f"the result {name!r} must hold real numbers or bools, not {value!r:.80}")
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, values)
    return values


def _leaves(items: Sequence[object]) -> Iterator[object]:
    """Yield what nested lists hold, but skip each list that holds only numbers."""
    if set(map(type, items)) <= _SCALAR_TYPES:
        return
    for item in items:
        if isinstance(item, list | tuple):
            yield from _leaves(item)
        else:
            yield item


def _labels(name: str, index: Any) -> Labels:
    """Convert a pandas index, or None for an axis that has none."""
    if index is None:
        return ()
    labels = tuple(item.item() if isinstance(item, np.generic) else item for item in index.tolist())
    if not all(map(_is_label, labels)):
        raise TypeError(
            f"the labels of the result {name!r} must be numbers or strings, and not NaN, but they "
            f"are {labels!r:.80}: convert them, or return its .values"
        )
    if len(set(labels)) < len(labels):
        raise ValueError(f"the result {name!r} has a label twice: fix that, or return its .values")
    return labels


def _is_label(value: object) -> bool:
    return isinstance(value, int | str) or (isinstance(value, float) and not math.isnan(value))


def _with_shared_labels(fields: list[Field]) -> Layout:
    """Share the labels of an axis among all the fields that have it, as a dataset does."""
    known: dict[tuple[str, int], Labels] = {}
    for field in fields:
        if field.labels:
            for dim, labels in zip(field.dims, field.labels, strict=False):
                if labels:
                    known[dim, len(labels)] = labels
    if not known:
        return tuple(fields)
    return tuple(_with_labels(field, known) for field in fields)


def _with_labels(field: Field, known: Mapping[tuple[str, int], Labels]) -> Field:
    own_labels = field.labels or [() for _ in field.dims]
    labels = tuple(
        own or known.get((dim, length), ())
        for own, dim, length in zip(own_labels, field.dims, field.shape, strict=True)
    )
    return field._replace(labels=labels if any(labels) else ())
