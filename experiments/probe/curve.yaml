# What `dgprobe probe` adds to the calibrated recipe: the dimension curve, in 64 passes a point.
params:
  curve_levels: 8
  curve_samples: 0  # `max_samples`, once a target for the error is set
nodes:
  curve: {stage: curve, in: {model: model, points: x0}, with: {levels: $curve_levels, max_samples: $curve_samples}}
  # Only if its quantity is named.
  lhsd_auto: {stage: lhsd_auto, in: {model: model, points: x0}}
