# For each operation, the cases in ../../cases fail the first candidate's condition and meet all those
# of the second.
matmul:
  - {family: stream-c, parameters: {lanes: 1}, when: {m: {min: 3}}}
  - family: stream-b
    parameters: {lanes: 1, columns: [1, 2]}
    when:
      m: 2
      k: {min: 3, max: 4}
      nonzeros: {min: 4, max: 6}
      terms: {min: 1, max: 2}
      element_bytes: {min: 4}
      reads_c: {max: 1}
      density_percent: {min: 66, max: 75}
      output_percent: {min: 33, max: 40}
      intensity: {max: 1}
      n: {min: 64, max: 1024}
      alignment: 128
  - {family: looped, parameters: {lanes: 1, teams: 1, rows: 4, slab: 0}}

reduce:
  - {family: reduce-rows, parameters: &scalar {aligned: 0, threads: 1}, when: {all: 0}}
  - family: reduce-split
    parameters: *scalar
    when:
      rows: 5
      columns: 300
      row_bytes: 600
      bytes: 3000
      element_bytes: 2
      inputs: 1
      all: 1
      alignment: {max: 16}

cholesky:
  - {family: cholesky-serial, when: {order: {min: 5}}}
  - family: cholesky-serial
    parameters: {threads: 1}
    when: {order: 4, element_bytes: 4, batch: 10, right_hand_sides: 3, factors: 1}
