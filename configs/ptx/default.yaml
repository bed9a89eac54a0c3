# Any other GPU. Most have little f64 hardware, so the tensor cores are left out.
matmul:
  # Arrays of (elements, nodes) pass through shared memory.
  - family: slab-unrolled
    when: {transposed: {min: 1}, nonzeros: {max: 2600}, column_bytes: {max: 1400}, alignment: {min: 16}}
  - family: slab-unrolled
    parameters: {aligned: 0}
    when: {transposed: {min: 1}, nonzeros: {max: 2600}, column_bytes: {max: 1400}}
  - family: slab-gather
    parameters: {residents: [1, 2]}
    when: {transposed: 2, intensity: {max: 16}, alignment: {min: 16}}
  - family: slab-gather
    parameters: {aligned: 0}
    when: {transposed: 2, intensity: {max: 16}, alignment: {max: 8}}

  - family: stream-c
    parameters: {rows: 8, early_b: 32}
    when: {n: {max: 40000}, nonzeros: {max: 2100}}
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: {element_bytes: 4, nonzeros: {max: 4000}, alignment: {min: 8}}
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {nonzeros: {max: 4000}}
  - family: looped-async
    parameters: {columns: [4, 2], vectors: 2, slab: 32}
    when: &large {nonzeros: {min: 1000}, alignment: {min: 16}}
  - {family: looped, parameters: {columns: [4, 2], vectors: 2, slab: 32}, when: *large}
  - family: looped
    when: {nonzeros: {min: 1000}}
  - family: stream-b
    parameters: {rows: 40, lanes: 256}
    when: {nonzeros: {max: 4000}}
  - family: split-rows-async
    parameters: {columns: 2, parts: 4}
    when: &small {nonzeros: {max: 1200}, alignment: {min: 16}}
  - {family: split-k, parameters: {columns: 2, parts: 2, lanes: 64}, when: *small}

reduce:
  - {family: reduce-split, when: {row_bytes: {min: 98304}}}
  - {family: reduce-split, when: {row_bytes: {min: 16384}, all: 1}}
  - family: reduce-rows
  - {family: reduce-tma, when: {row_bytes: {min: 16384}}}
  - family: reduce-split
    parameters: {aligned: 0}
    when: {columns: {min: 16384}, alignment: {max: 8}}
  - {family: reduce-rows, parameters: {aligned: 0}, when: {alignment: {max: 8}}}
