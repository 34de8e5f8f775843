name: forward
_target_: sstcast.hindcast.Forward
first: ${oc.select:first_tested,1992}
