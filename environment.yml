# conda-forge's TensorFlow lags, so conda supplies Python and pip installs the rest.
name: casebook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --editable .[tensorboard]
