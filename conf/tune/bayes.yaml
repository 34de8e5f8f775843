defaults: [/declared/Bayes@_here_]
method: bayes
