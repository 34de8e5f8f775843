"""Issue an outlook from a stored run. `python forecast.py --help` shows how."""

from sstcast.cli.forecast import main

if __name__ == "__main__":
    main()
