# The stages that the other suites leave out.
params: {specs: [cube 10+30 in 100]}
nodes:
  data: {stage: manifold, grid: {spec: [$specs, gaussian 64 in 3072]}}
  exact: {stage: exact_model, in: {manifold: data}, grid: {spec: gaussian 64 in 3072}}
  model: {stage: train_denoiser, in: {manifold: data}, with: {steps: 300}, grid: {spec: $specs}}
  x0: {stage: manifold_points, in: {manifold: data}, with: {count: 4}, grid: {spec: $specs}}
  lhsd: {stage: lhsd, in: {model: model, points: x0}, grid: {spec: $specs, t: [4, 30]}}
  lhsd_auto: {stage: lhsd_auto, in: {model: model, points: x0}, grid: {spec: $specs}}
  table: {stage: dimension_table, in: {points: x0, rows: lhsd}}
  shapes: {stage: train_shapes, with: {steps: 300}}
  copy: {stage: command, in: {x: x0}, with: {run: cp -r $DG_IN/x $DG_OUT}}
