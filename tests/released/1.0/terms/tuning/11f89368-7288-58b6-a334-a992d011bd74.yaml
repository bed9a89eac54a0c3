version: 1
key:
  alignment: 16
  all: 0
  architecture: host
  backend: example
  columns: 2
  device: one core of the host
  dtype: f32
  operation: reduce
  reduction: sum
  rows: 1
  term: 07594cbb-deb0-576c-a0c7-838742031ff9
variants: ["reduce-rows:aligned=0,threads=1"]
