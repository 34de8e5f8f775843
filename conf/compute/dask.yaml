defaults: [/declared/Dask@_here_]
name: dask
