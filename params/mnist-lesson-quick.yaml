# What students get from `casebook teach mnist`.
epochs: 12
logistic_epochs: 10
