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
  term: becd9a53-c729-58cd-b728-4b1e3cf57842
variants: ["reduce-rows:aligned=0,threads=1"]
