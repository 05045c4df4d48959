"""This module reports a sweep: what was played, and the means at each point."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minority_env._support.averages import mean_and_error
from minority_env.cli import datasets, scenario
from minority_env.cli.reports import notes
from minority_env.cli.reports.formatting import format_settings, format_table, format_value

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

_MOST_ROWS = 200


def sweep_as_text(data: "Dataset", measures: Sequence[str]) -> str:
    """Return what was played, a table for each of `measures`, and any notes on them."""
    tables = [_table_of_means(data[name]) for name in measures]
    return "\n\n".join([_heading(data), *tables, *_notes(data, measures)])


def _heading(data: "Dataset") -> str:
    attrs = data.attrs
    grid = {name: data[name].to_numpy().tolist() for name in datasets.grid_axes(data)}
    facts = {
        "experiment": f"{attrs['experiment']}, seed {attrs['seed']}, version {attrs['version']}",
        "settings": format_settings(datasets.fixed_settings(data)),
        "grid": format_settings(grid),
        "seating": _describe_seating(data),
        "finished": f"{attrs['finished_runs']:,} of {data['seed'].size:,} runs",
        "measures": ", ".join(map(str, data.data_vars)),
    }
    return format_table([(name, fact) for name, fact in facts.items() if fact], "<<")


def _describe_seating(data: "Dataset") -> str | None:
    """Say how the command seated its cohorts on a graph, unless the grid shows that."""
    has_graph = datasets.has_setting(data, "graph") or datasets.has_setting(data, "watch")
    if not has_graph or not datasets.was_played_by_the_command(data) or "seating" in data.dims:
        return None
    return notes.SEATINGS[scenario.seating(datasets.fixed_settings(data))]


def _table_of_means(values: "DataArray") -> str:
    """Tabulate the mean over the runs, and its standard error, at each point."""
    mean, error = mean_and_error(values)
    points = itertools.product(*(values[dim].to_numpy().tolist() for dim in mean.dims))
    columns = [column.to_numpy().flat for column in (mean, error, values.count("run"))]
    first_rows = itertools.islice(zip(points, *columns, strict=True), _MOST_ROWS)
    # A point's values become text here, so that they are not rounded as measures are.
    rows = [(*map(str, point), *numbers) for point, *numbers in first_rows]
    headings = *mean.dims, values.name, "std. error", "runs"
    text = format_table([headings, *rows], ">" * len(headings))
    if mean.size > len(rows):
        text += f"\n... and {mean.size - len(rows):,} more rows: --output writes all"
    return text


def _notes(data: "Dataset", measures: Sequence[str]) -> list[str]:
    """Return what a reader of the tables of `measures` should know."""
    found = []
    predictabilities = [data[name] for name in measures if name in notes.PREDICTABILITIES]
    if any((values.sum("run") < 0).any() for values in predictabilities):
        found.append(notes.NEGATIVE_PREDICTABILITY)
    if not datasets.was_played_by_the_command(data):
        return found
    if "frozen_fraction" in measures:
        measured_runs = data["frozen_fraction"].count().item()
        if measured_runs < data.attrs["finished_runs"]:
            found.append(notes.NO_FROZEN_FRACTION)
    if "frozen" in measures:
        found.append(notes.FROZEN_IS_NO_FRACTION)
    if "drifting" in data:
        found.append(_warning(data["drifting"], notes.DRIFTING, f". {notes.DRIFTING_ADVICE}"))
    if "frozen" in data:
        in_market = datasets.has_setting(data, "market")
        meaning = notes.FROZEN_MARKET_MEANING if in_market else notes.FROZEN_GAME_MEANING
        found.append(_warning(data["frozen"], notes.FROZEN_GAME, f": {meaning}"))
    return [note for note in found if note]


def _warning(verdicts: "DataArray", finding: str, ending: str) -> str:
    """List the points where at least half of the runs have the verdict 1, or return ""."""
    flagged_runs = verdicts.sum("run")
    judged_runs = verdicts.count("run")
    is_flagged = (flagged_runs > 0) & (2 * flagged_runs >= judged_runs)
    indices = np.argwhere(is_flagged.to_numpy())
    if len(indices) == 0:
        return ""
    lines = [f"{finding} at {len(indices):,} of {is_flagged.size:,} points{ending}"]
    for index in map(tuple, indices[:_MOST_ROWS]):
        flagged = flagged_runs[index]
        point = " ".join(
            f"{dim}={format_value(str(flagged[dim].item()))}" for dim in flagged_runs.dims
        )
        lines.append(f"  {flagged.item():.0f} of {judged_runs[index].item()} runs  {point}")
    return "\n".join(lines)
