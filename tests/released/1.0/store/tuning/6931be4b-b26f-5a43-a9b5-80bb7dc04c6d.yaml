version: 1
key:
  alignment: 128
  architecture: host
  backend: example
  beta: other
  columns: 64
  device: one core of the host
  dtype: f32
  operation: matmul
  operator: bbd7398c424cf0b0
variants: ["stream-b:columns=1,lanes=1"]
