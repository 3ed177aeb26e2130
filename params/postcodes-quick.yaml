# A short run, for classes and tests.
lines: 12000
epochs: 3
test_codes: 500
