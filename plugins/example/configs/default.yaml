# A block has one thread: one lane, and one team.
matmul:
  - family: stream-c
    parameters: {lanes: 1, columns: 2}
    when: {nonzeros: {max: 500}}
  - family: looped
    parameters: {lanes: 1, teams: 1, rows: 4, slab: 0}
reduce:
  - family: reduce-rows
    parameters: {aligned: 0, threads: 1}

cholesky:
  - family: cholesky-serial
