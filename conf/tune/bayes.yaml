method: bayes
trials: 50
name: null  # null: named by what is searched, so that the same command goes on where it stopped
folds: 5  # inner folds
batch: 16  # trials that are fitted together
prune: true
