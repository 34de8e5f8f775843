name: nino34
_target_: sstcast.extractors.BoxMean
box: [-5, 5, 190, 240]  # south, north, west, east
