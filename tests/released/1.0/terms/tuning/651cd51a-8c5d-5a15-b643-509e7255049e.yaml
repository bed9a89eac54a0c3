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
  term: 19f330bf-08b9-5a42-85f2-cfd5301807e4
variants: ["reduce-rows:aligned=0,threads=1"]
