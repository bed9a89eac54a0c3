matmul:
  - family: looped
    parameters: {columns: [4, 2], teams: [1, +2]}
    when: &small {element_bytes: 4, nonzeros: {min: 1, max: 4600}}
  - {family: stream-c, when: *small}
reduce:
  - family: reduce-rows
