# A wider network on many more lines. It made the bundled model.
lines: 400000
epochs: 2
filters: 24
