defaults: [/declared/Pcr@_here_]
name: pcr
_target_: sstcast.models.Pcr
space:
  x_modes: [3, 5, 8, 12]
