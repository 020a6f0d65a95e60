# The stages for data sets. sets/ has the four bundled images: as they are, shifted, and upside down.
include: [uses.yaml]
params: {data: sets, reference: sets/reference.npz}
nodes:
  first: {stage: first_points, in: {points: points}}
  table:
    stage: uses_table
    in: {points: points, rows: [curve, unusual, flipd]}
    with: {typical: typical.npz, reference: reference.npz}
  # rows.yaml has the stages that train.
  images:
  trained:
  check:
  suspects:
  x0:
  lid:
  memorisation:
