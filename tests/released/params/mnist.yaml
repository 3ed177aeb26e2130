# The default run, on the bundled digits. `casebook list mnist` shows what can be set.
# predict: my-pictures
