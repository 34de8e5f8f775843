name: nino34
_target_: sstcast.extractors.BoxMean
box: [-5, 5, 190, 240]  # south, north, west, east
window: null  # months, for a monthly task; null is one
