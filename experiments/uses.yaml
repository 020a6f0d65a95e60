# What the dimension curve is good for: ranking images by complexity, and finding those that are
# unlike the model's data. Every method has 64 passes an image. `make uses` makes the data.
#
# How `surprise` weighs its levels, and the logit in `unusual`, were chosen with these sets in view.
# docs/curve.md has their scores on other images too.
params:
  seed: 0
  data: ../build/uses
  reference: ../build/uses/reference.npy
nodes:
  model: {stage: load_model, with: {source: ../data/fashion-ddpm}}
  points: {stage: load_points, in: {model: model}, with: {files: $data}}
  references: {stage: load_points, in: {model: model}, with: {files: $reference}}

  curve: {stage: curve, in: {model: model, points: points}}
  reference_curves: {stage: curve, in: {model: model, points: references}}
  unusual: {stage: unusual, in: {curves: curve, reference: reference_curves, points: references}}
  flipd: {stage: flipd, in: {model: model, points: points}, with: {samples: 15}, grid: {t: [2, 18, 78, 258]}}

  table:
    stage: uses_table
    in: {points: points, rows: [curve, unusual, flipd]}
    with: {typical: garments.npy, reference: reference.npy}
    publish: top
