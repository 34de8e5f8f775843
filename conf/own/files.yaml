# @package _global_
# The keys that data=seasonal and data=monthly share.
first_tested: null  # the split chooses by the length of the record

data:
  years: null  # null: those that the files share
  target:
    path: null
    season: null  # DJF, JJAS, jun or [12,1,2]
    column: null  # of a table
    variable: null  # of a grid
    level: null
    box: null  # south, north, west, east
    units: null
    bounds: null  # [low,high] of what is forecast; either may be null
    year_of: null  # first or last: which of its two years names a DJF; for a table of years, null is last
    date_order: null  # dmy or mdy
    missing: []  # flags besides the usual ones
    real: []  # values that only look like flags
    running_mean: null  # months in each value of a monthly file; null: as the file says, or 1
    centred: true  # false: such a mean is dated by its last month
  field:
    path: null  # null: ERSST
    season: null  # null: the three months before the target
    variable: null
    level: null
    box: ${oc.select:extractor.box,null}
    previous_year: false
    missing: []
    real: []
    running_mean: null
    centred: true
  indices:
    path: null
    season: null
    column: null  # one, or a list; null: all
    previous_year: false
    year_of: null
    date_order: null
    missing: []
    real: []
    running_mean: null
    centred: true
  vouch: []  # predictors that are as good as they look
  more: {}  # +data.more.NAME.path=... and any of the keys above
