defaults:
  - runs
  - _self_

forecast:
  as_of: null  # YYYY-MM, the last month that may be read; null: the last that every predictor has
  normal: null  # [first, last] years that terciles and anomalies refer to; null: the training years
  accept_unusual: false  # true: issue it although the latest months are unlike anything in training
refresh: false  # true: first fetch again the files that sstcast downloaded
