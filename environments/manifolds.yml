# For `make manifolds`. Numba, which scikit-dimension needs, holds NumPy below the reference's.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pip
  - pip: [scikit-dimension==0.5.0, scikit-learn==1.9.1, numpy==2.4.6, scipy==1.17.1, numba==0.68.1]
