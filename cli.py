"""Run the `corruptions` command from a checkout: `python cli.py --help`."""

from corruptions.commands import main

if __name__ == "__main__":
    main()
