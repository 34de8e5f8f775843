# @package _global_
# Study B with all seven series computed from grids. See docs/data.md.
defaults:
  - override /extractor: lags
  - override /split: holdout

data:
  name: pdo_full
  _target_: sstcast.data.pdo_full.pdo_full
  years: [1871, 2010]
  drivers: [nino34, npi, ao, amo, ssh_koe, ther_koe]
  # Your own grids. Without a path, the field is the source's.
  sst: {path: null, variable: null, level: null}  # pdo, nino34, amo
  pressure: {path: null, variable: null, level: null}  # at sea level: npi, ao
  ssh: {path: null, variable: null, level: null}  # sea level: ssh_koe
  temperature: {path: null, variable: null}  # of the ocean, at all depths: ther_koe
