# A short run, for classes and tests.
epochs: 4
backtest_weeks: 2
