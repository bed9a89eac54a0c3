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
  term: bf7bc72d-bb08-518b-9181-780c233f77ac
variants: ["reduce-rows:aligned=0,threads=1"]
