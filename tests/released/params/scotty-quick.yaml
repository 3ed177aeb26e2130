# A short run, for classes and tests.
epochs: 10
backtest_weeks: 2
backtest_epochs: 4
