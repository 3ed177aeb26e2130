# The default run, on simulated data. `casebook list scotty` shows what can be set.
# data: logs/*.csv
# timezone: Europe/Istanbul
