# The default run: about two minutes. `casebook list postcodes` shows what can be set.
# lines: 100000
