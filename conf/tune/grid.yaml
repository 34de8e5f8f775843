method: grid
trials: null  # null: the whole grid
points: 3  # taken from each range
name: null  # null: named by what is searched, so that the same command goes on where it stopped
folds: 5  # inner folds
batch: 16  # trials that are fitted together
prune: true
