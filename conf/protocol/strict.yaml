name: strict
_target_: sstcast.hindcast.Strict
