# The default run, on the bundled digits. `casebook list mnist` shows what else can be set.
seed: 1
