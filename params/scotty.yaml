# The default run, on simulated data. `casebook list scotty` shows what else can be set.
seed: 182
