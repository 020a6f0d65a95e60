# Scores every estimator of dimension on the same models and points, where the truth is known.
#
# The rule behind `lid` was developed with seed 100 on `cube 8+25+80 in 100`, `curved 3+6 in 32`,
# `blobs 2+4+6 in 256` and the bundled model. None of those is here. Where to look first, and when to stop,
# were chosen with the trained models below in view.
params:
  seed: 0
  at: noised
  exact_up_to: 324  # so that FLIPD and LHSD have no sampling error on the trained models
  # FLIPD and LHSD get a fine grid to find their best t on.
  fine_grid: [0, 2, 4, 7, 11, 17, 25, 36, 52, 75, 108, 155, 220, 310, 420, 600]
  coarse_grid: [4, 25, 75, 155]

  exact_points: 2
  exact_specs:
    - gaussian 1 in 100
    - gaussian 64 in 100
    - gaussian 5 in 3072
    - gaussian 200 in 3072
    - gaussian 900 in 3072
    - gaussian 1 in 196608
    - gaussian 64 in 196608
    - gaussian 900 in 196608
    - sphere 1 in 100
    - sphere 40 in 3072
    - gaussian 3+50 in 784
    - gaussian 12+400 in 12288

  trained_points: 60
  flat_specs: [cube 10+30+90 in 100]
  curved_specs: [curved 2+5 in 40]
  image_specs: [blobs 2+4+8 in 324]

  trained_specs: [$flat_specs, $curved_specs, $image_specs]
  specs: [$exact_specs, $trained_specs]

nodes:
  data: {stage: manifold, grid: {spec: $specs}}

  exact: {stage: exact_model, in: {manifold: data}, grid: {spec: $exact_specs}}
  flat_mlp:
    stage: train_denoiser
    in: {manifold: data}
    with: {width: 512, steps: 10000, batch: 40, learning_rate: 2e-3}
    grid: {spec: $flat_specs}
  curved_mlp:
    stage: train_denoiser
    in: {manifold: data}
    with: {width: 256, steps: 40000, batch: 48, learning_rate: 1.5e-2}
    grid: {spec: $curved_specs}
  unet:
    stage: train_denoiser
    in: {manifold: data}
    with: {width: 16, steps: 3000, batch: 4, learning_rate: 3e-3}
    grid: {spec: $image_specs}

  few: {stage: manifold_points, in: {manifold: data}, with: {count: $exact_points}, grid: {spec: $exact_specs}}
  many: {stage: manifold_points, in: {manifold: data}, with: {count: $trained_points}, grid: {spec: $trained_specs}}

  curve:
    stage: curve
    in: &site {model: [exact, flat_mlp, curved_mlp, unet], points: [few, many]}
    grid: {spec: $specs}
  # As the default probe runs it. Its passes include the curve's.
  lid:
    stage: lid
    in: {model: [exact, flat_mlp, curved_mlp, unet], points: [few, many], curve: curve}
    with: {directions: 0}
    grid: {spec: $specs}
  flipd: {stage: flipd, in: *site, grid: {spec: $specs, t: $fine_grid}}
  lhsd: {stage: lhsd, in: *site, grid: {spec: $specs, t: $fine_grid}}
  lhsd_auto: {stage: lhsd_auto, in: *site, grid: {spec: $specs}}
  lid_count: {stage: lid_count, in: *site, grid: {spec: $specs, t: $coarse_grid}}
  lid_trace: {stage: lid_trace, in: *site, grid: {spec: $specs, t: $coarse_grid}}
  yeats: {stage: yeats, in: *site, grid: {spec: $specs, t: $coarse_grid}}
  local_pca:
    stage: local_pca
    in: *site
    with: {samples: 128, project: true}
    grid: {spec: $specs, t: $coarse_grid}
  stanczuk:
    stage: stanczuk
    in: *site
    with: {rule: gap, samples: 4096}
    grid: {spec: $specs, t: $coarse_grid}

  table:
    stage: dimension_table
    in:
      points: [few, many]
      rows: [lid, flipd, lhsd, lhsd_auto, lid_count, lid_trace, yeats, local_pca, stanczuk]
    publish: top
