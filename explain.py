"""Show what drives a stored run: python explain.py run=latest"""

from sstcast.cli.explain import main

if __name__ == "__main__":
    main()
