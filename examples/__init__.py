"""Scripts on the public API. Run them from a checkout: `python -m examples.dual_policy`."""
