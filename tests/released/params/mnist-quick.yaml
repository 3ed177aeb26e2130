# A short run, for classes and tests.
train_images: 13000
epochs: 3
logistic_epochs: 5
conv_epochs: 2
letter_error: 0.03
