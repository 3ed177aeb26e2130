# More repeats, more trees, and a search inside the training rows of each fold.
repeats: 5
trees: 300
search: true
