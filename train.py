"""Run hindcasts: python train.py data=pdo model=gru"""

from sstcast.cli.train import main

if __name__ == "__main__":
    main()
