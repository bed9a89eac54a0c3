version: 1
key:
  alignment: 128
  architecture: host
  backend: example
  beta: 0
  columns: 1024
  device: one core of the host
  dtype: f64
  operation: matmul
  operator: 1e13b5af4ccf9fba
variants: ["stream-b:columns=1,lanes=1"]
