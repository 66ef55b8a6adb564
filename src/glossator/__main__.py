"""Runs the command line as `python -m glossator`."""

import sys

if __name__ == "__main__":
    # `-m` puts the current directory first, where a user's `typing.py` would be imported.
    if not sys.flags.safe_path:
        del sys.path[0]

    from glossator.cli.main import main

    main()
