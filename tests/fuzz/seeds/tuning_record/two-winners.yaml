version: 1
key:
  operation: matmul
variants:
  - looped:rows=4,teams=2
  - stream-c:default
