"""Each setting's default and limits, declared once. Constructors, the commands and `sstcast.train` all read them here.

Nothing in this package imports a scientific library, so that `--help` and a mistyped key are answered at once.
"""
