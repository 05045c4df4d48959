"""Runs an experiment over a grid of settings, in parallel, into a store that survives a kill."""

from minority_env.sweeps.datasets import to_netcdf
from minority_env.sweeps.session import SweepError, SweepInterrupted
from minority_env.sweeps.sweeping import load_sweep, sweep

__all__ = ["SweepError", "SweepInterrupted", "load_sweep", "sweep", "to_netcdf"]
