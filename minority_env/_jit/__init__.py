"""The compiler layer: compiling, caching, and calling by address."""
