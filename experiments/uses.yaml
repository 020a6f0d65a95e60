# What dimension is good for: ranking images by complexity, finding those that are unlike the model's
# data, and finding those that a model has memorised. For the first two, every method has 64 passes
# an image. `make uses` makes the data.
#
# How `surprise` weighs its levels, and the logit in `unusual`, were chosen with these sets in view.
# docs/curve.md has their scores on other images too.
params:
  seed: 0
  data: ../build/uses/sets
  reference: ../build/uses/sets/reference.npy
  training: ../build/uses/training.npy
  suspects: ../build/uses/suspects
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

  # Memorisation: 20 of 3,000 images are in the training data 30 times each.
  images: {stage: load_data, with: {files: $training}}
  trained: {stage: train_rows, in: {data: images}}
  check: {stage: train_rows, in: {data: images}, with: {share: 0.5, stream: check}}
  suspects: {stage: load_data, in: {model: trained}, with: {files: $suspects}}
  x0: {stage: data_rows, in: {data: suspects}}
  lid: {stage: data_lid, in: {model: trained, check: check, data: images, points: x0}}
  memorisation: {stage: memorisation_table, in: {rows: lid}, with: {repeated: repeated.npy}, publish: top}
