# Ampere's data-centre GPUs: f64 tensor cores and cp.async, but no TMA. The order is Hopper's.
matmul:
  # Arrays of (elements, nodes) pass through shared memory.
  - family: slab-unrolled
    when: {transposed: {min: 1}, nonzeros: {max: 1000}, column_bytes: {max: 1400}, alignment: {min: 16}}
  - family: slab-unrolled
    parameters: {aligned: 0}
    when: {transposed: {min: 1}, nonzeros: {max: 1000}, column_bytes: {max: 1400}}
  - family: slab-gather
    parameters: {residents: [1, 2]}
    when: {transposed: 2, intensity: {max: 7}, alignment: {min: 16}}
  - family: slab-gather
    parameters: {aligned: 0}
    when: {transposed: 2, intensity: {max: 7}, alignment: {max: 8}}

  - family: stream-c
    parameters: {rows: 8, early_b: 32}
    when: {n: {max: 40000}, nonzeros: {max: 2100}}
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: {element_bytes: 4, nonzeros: {max: 4000}, alignment: {min: 8}}
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {nonzeros: {max: 2100}}
  - family: panel-async
    when: &large {nonzeros: {min: 600}, alignment: {min: 16}}
  - family: panel-async
    parameters: {aligned: 0}
    when: {nonzeros: {min: 600}, alignment: {max: 8}}
  - {family: panel-async, parameters: {panels: [1, 2, 4]}, when: *large}
  - {family: panel-async, parameters: {warps: [8, 12]}, when: *large}
  - {family: looped-async, parameters: {columns: 2, vectors: 2, slab: 32}, when: *large}
  - family: split-rows-async
    parameters: {columns: 2, parts: 4}
    when: {nonzeros: {max: 2100}, alignment: {min: 16}}
  - family: stream-b
    parameters: {rows: 40, lanes: 256}
    when: {nonzeros: {max: 4000}}
