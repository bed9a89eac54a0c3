# Blackwell's data-centre GPUs. The order is Hopper's, except for dense f32 operators: here the f32
# units have twice the rate of the f64 tensor cores.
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
  - family: looped-async
    parameters: {columns: 4, vectors: 2, slab: 32}
    when: {element_bytes: 4, density_percent: {min: 40}, alignment: {min: 16}}
  - family: panel-tma
    when: &large {nonzeros: {min: 600}, alignment: {min: 16}}
  - family: panel-async
    parameters: {aligned: 0}
    when: {nonzeros: {min: 600}, alignment: {max: 8}}
  - {family: panel-tma, parameters: {panels: [1, 2, 4]}, when: *large}
  - {family: panel-tma, parameters: {warps: [8, 11, 15]}, when: *large}
  - {family: panel-tma, parameters: {residents: 2, warps: 7}, when: *large}
  - family: split-rows-async
    parameters: {columns: 2, parts: 4}
    when: {nonzeros: {max: 2100}, alignment: {min: 16}}
  - family: stream-b
    parameters: {rows: 40, lanes: 256}
    when: {nonzeros: {max: 4000}}
