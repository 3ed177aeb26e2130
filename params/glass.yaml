# The default run, on the bundled table. `casebook list glass` shows what else can be set.
seed: 0
