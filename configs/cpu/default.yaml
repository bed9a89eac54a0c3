matmul:
  - family: packed

# One thread goes along a row, so that a core reads memory in order.
reduce:
  - family: reduce-split
    parameters: {turns: 64}
    when: {row_bytes: {min: 16384}}
  - family: reduce-rows

cholesky:
  - family: cholesky-lanes

element:
  - {family: element, parameters: {threads: 1}}
