# A deeper convolutional network, trained for longer on distorted images.
conv_epochs: 28
conv_width: 40
conv_deep: true
augment: true
threads: 4
