name: paper
_target_: sstcast.hindcast.Paper
