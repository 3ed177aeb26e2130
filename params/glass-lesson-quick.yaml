# What students get from `casebook teach glass`. The classic network needs all its epochs.
trees: 50
