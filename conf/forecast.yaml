defaults:
  - runs
  - _self_

forecast:
  as_of: null  # YYYY-MM, the last month that may be read; null: the last that every predictor has
  normal: null  # [first, last] years that terciles and anomalies refer to; null: the training years
refresh: false  # true: first fetch again the files that sstcast downloaded

hydra:
  help:
    template: |
      Fit a stored run's pipeline again on all the years there are, and issue its outlook.

        forecast.py                                  the newest run
        forecast.py run=pdo_forecast-lim refresh=true forecast.normal=[1991,2020]
        forecast.py forecast.as_of=1997-05           as it would have been then

      $CONFIG
