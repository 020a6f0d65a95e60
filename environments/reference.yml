# The Python peers that tests and benchmarks compare against. Users do not need them.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - numpy=2.5.4
  - scipy=1.18.1
  - h5py=3.16.0
  - pillow=12.3.0
  - pyyaml=6.0.3
  - pytest=9.1.1
  # conda-forge's builds of these are behind.
  - pip
  - pip:
      - diffusers==0.44.0
      - transformers==5.27.1
      - peft==0.22.0
      - huggingface_hub==2.10.0
      - safetensors==0.8.0
      - pandas==3.1.2
      - ipykernel==7.4.0
      - nbclient==0.11.0
      - pytest-xdist==3.9.0
