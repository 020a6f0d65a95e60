# Table 3 and Figures 6 and 7. A model that cannot be downloaded leaves its column empty.
params:
  image_models: [google/ddpm-cifar10-32, google/ddpm-celebahq-256]

nodes:
  cifar10: {experiment: cifar10.yaml, optional: true, publish: top}
  celebahq: {experiment: celebahq.yaml, optional: true, publish: top}
  table3:
    stage: table3
    in: {models: [cifar10/findings, celebahq/findings]}
    with: {expected: $image_models, published: ../data/published.yaml}
    publish: top
  table3_calibrated:
    stage: table3
    in: {models: [cifar10/calibrated_findings, celebahq/calibrated_findings]}
    with: {calibrated: true, expected: $image_models, published: ../data/published.yaml}
    publish: top
