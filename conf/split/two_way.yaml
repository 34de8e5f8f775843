name: two_way
_target_: sstcast.hindcast.TwoWay
first: 1992
