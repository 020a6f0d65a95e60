# The Python peers that tests and benchmarks compare against. Users do not need them.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - huggingface_hub=1.32.0
  - numpy=2.5.4
  - scipy=1.18.1
  - h5py=3.16.0
  - pillow=12.3.0
  - pyyaml=6.0.3
  - pytest=9.1.1
  # conda-forge's builds of these are behind.
  - pip
  - pip: [diffusers==0.44.0, safetensors==0.8.0, pytest-xdist==3.9.0]
