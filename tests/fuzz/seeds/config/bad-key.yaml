matmul:
  - {family: looped, paramters: {rows: 4}}
