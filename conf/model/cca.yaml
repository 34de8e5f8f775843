name: cca
_target_: sstcast.models.Cca
x_modes: 8
y_modes: 6
pairs: 3
search: true  # the three above are upper limits, and inner folds choose
blocks: 5

space:
  x_modes: [3, 5, 8, 12]
  y_modes: [3, 6, 10]
