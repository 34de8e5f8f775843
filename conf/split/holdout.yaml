name: holdout
_target_: sstcast.hindcast.Holdout
first: ${oc.select:first_tested,1982}
