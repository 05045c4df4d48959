"""Markets: stakes, a price and wealth."""
