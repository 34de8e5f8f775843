"""Rank stored runs and write a report: python evaluate.py run=latest"""

from sstcast.cli.evaluate import main

if __name__ == "__main__":
    main()
