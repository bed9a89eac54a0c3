version: 1
key:
  alignment: 16
  all: 0
  architecture: host
  backend: example
  columns: 2
  device: one core of the host
  dtype: f64
  operation: reduce
  reduction: sum
  rows: 1
  term: 268b3b6f-b906-59ff-8a5d-c9a734b6e7a1
variants: ["reduce-rows:aligned=0,threads=1"]
