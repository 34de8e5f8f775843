defaults: [/declared/Blocked@_here_]
name: blocked
_target_: sstcast.hindcast.Blocked
