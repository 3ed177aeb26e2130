# The default run, on the bundled table. `casebook list glass` shows what can be set.
# predict: new-fragments.csv
