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
  term: 8a4f3430-5ffc-5199-9fa1-158636575ca0
variants: ["reduce-rows:aligned=0,threads=1"]
