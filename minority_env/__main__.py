"""`python -m minority_env` is the `minority-env` command."""

import sys

from minority_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
