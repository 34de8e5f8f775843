name: holdout
_target_: sstcast.hindcast.Holdout
first: 1982
