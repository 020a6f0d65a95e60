# What `make package` builds the conda package with.
channels: [conda-forge]
dependencies:
  - rattler-build=0.63.0
