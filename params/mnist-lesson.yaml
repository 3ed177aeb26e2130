# The lesson, on the bundled digits. `casebook list mnist-lesson` shows what can be set.
# data: train.csv
