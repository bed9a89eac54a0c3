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
  term: 07939258-eccb-51e6-8b6f-4fb52f772be6
variants: ["reduce-rows:aligned=0,threads=1"]
