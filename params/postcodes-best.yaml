# A wider network on many more lines. It made the bundled model.
lines: 400000
epochs: 3
filters: 24
