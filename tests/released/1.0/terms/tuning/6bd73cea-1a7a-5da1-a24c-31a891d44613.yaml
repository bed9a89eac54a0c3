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
  term: fa35f465-dcb3-5450-8c5a-4b45acf83ed8
variants: ["reduce-rows:aligned=0,threads=1"]
