defaults: [/declared/Observed@_here_]
name: observed
_target_: sstcast.data.observed.Observed
