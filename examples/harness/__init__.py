"""What the replication scripts share: options, stored runs, and claims with verdicts.

A script is a module with two functions:

    def ensembles(scale: str) -> list[Ensemble]:   # the runs that it needs
    def replicate(scale: str, *data: xarray.Dataset) -> Report:   # one dataset for each ensemble

It ends with `if __name__ == "__main__": main(__spec__.name)`. A folder's `__main__.py` calls
`main(__package__)`, which runs every script in the folder.
"""

from examples.harness.claims import Claim, Estimate, Verdict, all_of
from examples.harness.ensembles import Ensemble
from examples.harness.scripts import SCALES, Report, main, run

__all__ = ["SCALES", "Claim", "Ensemble", "Estimate", "Report", "Verdict", "all_of", "main", "run"]
