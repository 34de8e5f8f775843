name: forward
_target_: sstcast.hindcast.Forward
first: 1992
