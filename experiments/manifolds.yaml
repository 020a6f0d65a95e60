# The dimension of data that has no model, on benchmarks that others made. `make manifolds` makes the
# sets, and runs scikit-dimension on them. Every set has the settings of `dgprobe probe`.
params:
  seed: 0
  steps: 0
  data: ../build/manifolds
  peers: ../build/manifolds/peers.csv
  large:
    [M1_Sphere-10000, M2_Affine_3to5-10000, M3_Nonlinear_4to6-10000, M4_Nonlinear-10000, M5a_Helix1d-10000,
     M5b_Helix2d-10000, M6_Nonlinear-10000, M7_Roll-10000, M8_Nonlinear-10000, M9_Affine-10000, M10a_Cubic-10000,
     M10b_Cubic-10000, M10c_Cubic-10000, M10d_Cubic-10000, M11_Moebius-10000, M12_Norm-10000, M13a_Scurve-10000,
     M13b_Spiral-10000, Mbeta-10000, Mn1_Nonlinear-10000, Mn2_Nonlinear-10000, Mp1_Paraboloid-10000,
     Mp2_Paraboloid-10000, Mp3_Paraboloid-10000]
  small:
    [M1_Sphere-2500, M2_Affine_3to5-2500, M3_Nonlinear_4to6-2500, M4_Nonlinear-2500, M5a_Helix1d-2500,
     M5b_Helix2d-2500, M6_Nonlinear-2500, M7_Roll-2500, M8_Nonlinear-2500, M9_Affine-2500, M10a_Cubic-2500,
     M10b_Cubic-2500, M10c_Cubic-2500, M10d_Cubic-2500, M11_Moebius-2500, M12_Norm-2500, M13a_Scurve-2500,
     M13b_Spiral-2500, Mbeta-2500, Mn1_Nonlinear-2500, Mn2_Nonlinear-2500, Mp1_Paraboloid-2500, Mp2_Paraboloid-2500,
     Mp3_Paraboloid-2500]
  images: [Gaussians, Spheres, Spaghetti, Uniform, Funnel]
  sets: [$large, $small, $images]
nodes:
  data: {stage: load_data, with: {files: $data}, grid: {set: $sets}}
  model: {stage: train_rows, in: {data: data}, with: {steps: $steps}, grid: {set: $sets}}
  check: {stage: train_rows, in: {data: data}, with: {steps: $steps, share: 0.5, stream: check}, grid: {set: $sets}}
  x0: {stage: data_rows, in: {data: data}, with: {count: 200, first: true}, grid: {set: $sets}}
  lid: {stage: data_lid, in: {model: model, check: check, data: data, points: x0}, grid: {set: $sets}}
  table: {stage: manifolds_table, in: {rows: lid}, with: {peers: $peers}, publish: top}
