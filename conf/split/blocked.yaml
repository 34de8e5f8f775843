name: blocked
_target_: sstcast.hindcast.Blocked
blocks: 5
