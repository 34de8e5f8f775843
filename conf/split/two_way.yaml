name: two_way
_target_: sstcast.hindcast.TwoWay
first: ${oc.select:first_tested,1992}
