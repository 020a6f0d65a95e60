# classes.safetensors has the class of each of the four images.
nodes:
  model: {stage: untrained_unet, with: {config: classes.json}}
  x0: {stage: load_points, in: {model: model}, with: {files: ../../../data/fashion-images}}
  conditions: {stage: conditions, in: {model: model, points: x0}, with: {conditions: classes.safetensors}}
