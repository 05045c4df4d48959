"""A header says which sweep some results came from."""

import json
from dataclasses import dataclass

from minority_env.sweeps.descriptions import Json
from minority_env.sweeps.values import Value


@dataclass(frozen=True)
class Header:
    """A store keeps these facts about its sweep, as JSON.

    Attributes:
        experiment: The name of the experiment.
        version: The release of this package that last wrote to the store.
        seed: The sweep's seed.
        runs: The number of runs at each point.
        grid: The values on each axis, with a label in place of each object.
        settings: A description of each setting.
        objects: For each axis, a description of each object on it, by the key of its label.
        digests: For each way of hashing, the hashes of the user's code, values and files.
    """

    experiment: str
    version: str
    seed: int
    runs: int
    grid: dict[str, list[Value]]
    settings: dict[str, Json]
    objects: dict[str, dict[str, Json]]
    digests: dict[str, dict[str, str]]

    def attributes(self) -> dict[str, str | int]:
        """Return a dataset's attributes, in types that every netCDF format can hold."""
        return {
            "experiment": self.experiment,
            "settings": json.dumps(self.settings),
            "seed": self.seed if self.seed < 2**31 else str(self.seed),
            "version": self.version,
        }
