# A CPU wants wide vectors and no barriers.
matmul:
  - family: stream-c
    parameters: {columns: 8, lanes: 16, early_b: 0, early_c: 0}
    when: {nonzeros: {max: 2000}, alignment: {min: 64}}
  - family: stream-b
    parameters: {columns: 8, lanes: 16, early_b: 0, early_c: 1}
    when: {nonzeros: {max: 2000}, alignment: {min: 64}, m: {max: 32}}
  - family: looped
    parameters: {columns: 8, lanes: 8, rows: 4, teams: 1, slab: 0, unroll: 1}
    when: {alignment: {min: 64}}
  - family: looped
    parameters: {lanes: 64, rows: 4, teams: 1, slab: 0, unroll: 1}
    when: {alignment: {max: 32}}
  - family: looped
    parameters: {lanes: 64, rows: 4, teams: 1, slab: 0, unroll: 1}
    when: {transposed: {min: 1}}

# One thread goes along a row, so that a core reads memory in order.
reduce:
  - family: reduce-split
    parameters: {threads: 1, turns: 64}
    when: {row_bytes: {min: 16384}}
  - family: reduce-rows
    parameters: {threads: 16, lanes: 1}
  - family: reduce-rows
    parameters: {aligned: 0, threads: 16, lanes: 1}
    when: {alignment: {max: 8}}

cholesky:
  - {family: cholesky-serial, parameters: {threads: 1}}

# A block of one thread has no barriers, which a CPU's compiler would have to emulate.
element:
  - {family: element, parameters: {threads: 1, coalescing: 0, held: 28, unrolled: 200}}
  - {family: element, parameters: {threads: 1, coalescing: 0, held: 28, unrolled: 200, lanes: 4}}
