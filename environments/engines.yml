# The pipeline engines that `make bench-engine` compares against. conda-forge has no Snakemake.
channels: [conda-forge]
dependencies:
  - python=3.12
  - dvc=3.67.0
  - pip
  - pip: [snakemake==9.27.2]
