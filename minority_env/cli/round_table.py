"""This module writes the measured rounds of a run as CSV, with a row for each round."""

import csv
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from minority_env._support.files import replacing
from minority_env.cli.files import csv_cell
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace

MOST_CELLS = 200_000_000

# A game has only some of these fields of a trace. The others are empty, and get no column.
_FIELDS = (
    "state",
    "winner",
    "attendance",
    "capacity",
    "payoff",
    "payoff_zero",
    "demand",
    "volume",
    "returns",
    "log_price",
    "cohort_attendance",
)


@contextmanager
def writing_rounds(
    path: Path, sim: Simulation, cohort_labels: Sequence[str], rounds: int
) -> Iterator["RoundTable"]:
    """Give a table for so many rounds, which takes the place of `path` if the block ends well."""
    header = _header(sim.record(0, actions=False), cohort_labels)
    if rounds * len(header) > MOST_CELLS:
        raise ValueError(
            f"--output writes at most {MOST_CELLS:,} cells, which is "
            f"{MOST_CELLS // len(header):,} rounds of this game: lower --rounds"
        )
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        yield RoundTable(file, sim, header)


class RoundTable:
    """This `Observer` writes each round that it sees."""

    longest_piece = math.inf

    def __init__(self, file: TextIO, sim: Simulation, header: Sequence[str]) -> None:
        self._sim = sim
        self._writer = csv.writer(file)
        self._writer.writerow(map(csv_cell, header))

    def see(self, trace: Trace) -> None:
        rounds = len(trace.cohort_attendance)
        columns: list[Sequence[float]] = [range(self._sim.rounds - rounds, self._sim.rounds)]
        for values in _fields(trace).values():
            columns += values.reshape(rounds, -1).T.tolist()
        self._writer.writerows(zip(*columns, strict=True))


def _fields(trace: Trace) -> dict[str, NDArray[np.number]]:
    # On a graph a trace has each neighbourhood's attendance, and the table has everyone's.
    whole = trace._replace(attendance=trace.cohort_attendance.sum(axis=1))
    return {name: getattr(whole, name) for name in _FIELDS}


def _header(trace: Trace, cohort_labels: Sequence[str]) -> list[str]:
    """Name a column for each element of each field, such as `cohort_attendance[classical][2]`."""
    header = ["round"]
    for name, values in _fields(trace).items():
        labels: list[Sequence[object]] = [range(size) for size in values.shape[1:]]
        if name == "cohort_attendance":
            labels[0] = cohort_labels
        for element in itertools.product(*labels):
            header.append(name + "".join(f"[{label}]" for label in element))
    return header
