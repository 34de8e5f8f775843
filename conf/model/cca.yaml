defaults: [/declared/Cca@_here_]
name: cca
_target_: sstcast.models.Cca
space:
  x_modes: [3, 5, 8, 12]
  y_modes: [3, 6, 10]
