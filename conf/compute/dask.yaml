name: dask
address: null  # of a scheduler; null starts a cluster on this machine
workers: null  # of that cluster; null: one for each GPU, or else each core
