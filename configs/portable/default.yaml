# For a plugin that brings no config of its own.
matmul:
  - family: stream-c
    when: {nonzeros: {max: 2000}, k: {max: 100}}
  - family: stream-b
    when: {nonzeros: {max: 2000}, m: {max: 100}}
  - family: looped
