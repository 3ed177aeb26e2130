# What students get from `casebook teach glass`.
trees: 50
epochs: 400
