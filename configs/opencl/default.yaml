matmul:
  - family: stream-c
    parameters: {columns: [1, 2]}
    when: {nonzeros: {max: 4000}}
  - family: stream-b
    when: {nonzeros: {max: 4000}}
  - family: split-rows
    when: {nonzeros: {max: 4000}}
  - family: split-k
    when: {nonzeros: {max: 4000}}
  - family: looped
