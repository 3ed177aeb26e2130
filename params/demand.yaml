# The default run, on real bike rentals. `casebook list demand` shows what can be set.
# data: calls.csv
# handle_minutes: 3
