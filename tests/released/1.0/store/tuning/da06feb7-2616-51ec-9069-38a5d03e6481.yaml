version: 1
key:
  architecture: host
  backend: example
  batch: 16
  device: one core of the host
  dtype: f32
  operation: cholesky
  order: 4
  right_hand_sides: 4
  step: factor-solve
variants: ["cholesky-serial:threads=1"]
