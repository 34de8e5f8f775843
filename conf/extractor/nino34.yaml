defaults: [/declared/BoxMean@_here_]
name: nino34
_target_: sstcast.extractors.BoxMean
