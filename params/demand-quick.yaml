# A short run, for tests and a first look.
backtest_weeks: 2
