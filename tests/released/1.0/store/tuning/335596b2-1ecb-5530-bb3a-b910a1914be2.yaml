version: 1
key:
  alignment: 16
  all: 1
  architecture: host
  backend: example
  columns: 512
  device: one core of the host
  dtype: bf16
  operation: reduce
  reduction: max-abs
  rows: 8
variants: ["reduce-split:aligned=0,threads=1"]
