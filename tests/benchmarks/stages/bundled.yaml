include: [recipes/calibrated.yaml, probe/files.yaml]
params:
  model: ../../../data/fashion-ddpm
  input: ../../../data/fashion-images/sneaker.png
