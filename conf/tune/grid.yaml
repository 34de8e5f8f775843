defaults: [/declared/Grid@_here_]
method: grid
