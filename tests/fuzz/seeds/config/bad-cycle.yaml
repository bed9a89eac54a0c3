matmul:
  - {family: looped, parameters: {rows: &self [1, *self]}}
