include: [recipes/calibrated.yaml, probe/files.yaml]
params:
  model: ../../../data/fashion-ddpm
  input: ../../../data/fashion-images/sneaker.png
nodes:
  invert: {stage: invert, in: {model: model, points: x0}}
  check: {stage: latent_check, in: {model: model, points: x0, inversions: invert}}
  latents: {stage: latents, in: {inversions: invert}}
  curve: {stage: curve, in: {model: model, points: x0}}
  forecast: {stage: picard_forecast, in: {model: model, points: x0}}
  directions: {stage: directions, in: {model: model, points: x0}}
