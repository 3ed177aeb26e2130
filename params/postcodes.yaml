# The default run: about a minute. `casebook list postcodes` shows what can be set.
# lines: 100000
