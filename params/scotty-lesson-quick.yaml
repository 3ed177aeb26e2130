# What students get from `casebook teach scotty`.
epochs: 60
