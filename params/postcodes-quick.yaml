# A short run, for classes and tests.
lines: 12000
epochs: 2
test_codes: 500
