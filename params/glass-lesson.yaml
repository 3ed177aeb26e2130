# The lesson, on the bundled table. `casebook list glass-lesson` shows what can be set.
# data: wine.csv
