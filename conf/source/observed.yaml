name: observed
_target_: sstcast.data.observed.Observed
refresh: false  # true: fetch again the files that sstcast downloaded
