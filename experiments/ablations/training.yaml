# Whether longer training takes Luo and Hu's model towards the shapes' true dimensions.
params:
  epoch_counts: [2, 10, 50, 150]
  train_clouds: 64
  points: 128

nodes:
  train_clouds: {stage: shapes, with: {clouds: $train_clouds, points: $points, stream: train}}
  model: {stage: train_luo_hu, in: {clouds: train_clouds}, grid: &grid {epochs: $epoch_counts}}
  x0: {stage: shapes, with: {points: $points, stream: test}}
  flipd: {stage: flipd, in: &site {model: model, points: x0}, with: {t: 4}, grid: *grid}
  plateau: {stage: plateau, in: *site, with: {t: 2}, grid: *grid}
  chamfer: {stage: chamfer, in: *site, grid: *grid}
  ablation:
    stage: ablation
    in: {rows: [flipd, plateau, chamfer]}
    with:
      axis: epochs
      quantities: [lid_flipd, plateau, chamfer]
      name: ablation_training
      title: FLIPD at t = 4, Π at t = 2 and the chamfer distance of a whole cloud, against the length of training.
      model: Luo and Hu's, on the five shapes
    publish: {to: ablations}
