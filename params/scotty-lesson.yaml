# The lesson, on simulated data. `casebook list scotty-lesson` shows what can be set.
# data: hourly.csv
