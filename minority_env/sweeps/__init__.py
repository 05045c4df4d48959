"""Sweeps play an experiment over a grid of settings, into a store that survives a kill.

Only the names in `__all__` are public. To read the rest, start at `sweeping.py`. The words are:

- An *experiment* is the user's function, and a *run* is one call of it.
- A *point* has one value from each axis of the *grid*.
- A *result* is what one run returned, as bytes.
- *Workers* play the runs, and a *store* keeps the results in a file.
- A *repeat* plays a new run a second time, to check that it follows from its seed.
- A *replay* plays a stored run again, to check that the store holds this experiment.
"""

from minority_env.sweeps.datasets import to_netcdf
from minority_env.sweeps.errors import SweepError, SweepInterrupted
from minority_env.sweeps.sweeping import load_sweep, sweep

__all__ = ["SweepError", "SweepInterrupted", "load_sweep", "sweep", "to_netcdf"]
