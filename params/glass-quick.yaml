# A short run, for classes and tests.
repeats: 1
trees: 40
