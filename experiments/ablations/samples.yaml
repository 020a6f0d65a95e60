# Local PCA and Stanczuk's estimator, as the paper has them, follow the number of samples K.
include: [probe/samples.yaml]

params:
  model: google/ddpm-cifar10-32
  sampling_steps: 50
  sample_counts: [6, 12, 24, 48, 96]

nodes:
  local_pca: {stage: local_pca, in: &site {model: model, points: x0}, with: {t: 4}, grid: &grid {samples: $sample_counts}}
  stanczuk: {stage: stanczuk, in: *site, with: {t: 4}, grid: *grid}
  ablation:
    stage: ablation
    in: {rows: [local_pca, stanczuk]}
    with:
      axis: samples
      quantities: [lid_pca, lid_stanczuk]
      name: ablation_samples
      title: Two estimators against their number of samples K, at t = 4.
      model: $model
    publish: {to: ablations}
