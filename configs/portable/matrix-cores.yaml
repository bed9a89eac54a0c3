# For a GPU with fast f64 matrix cores, whose plugin has no config for it.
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
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: {element_bytes: 4, nonzeros: {max: 2100}, alignment: {min: 8}}
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {nonzeros: {max: 2100}}
  - family: panel-async
    when: &large {nonzeros: {min: 600}, alignment: {min: 16}}
  - family: panel-async
    parameters: {aligned: 0}
    when: {nonzeros: {min: 600}, alignment: {max: 8}}
  - {family: panel-async, parameters: {producers: 2, residents: 2, warps: [4, 8]}, when: *large}
  - family: panel-async
    parameters: {panels: 2}
    when: &heavy {nonzeros: {min: 1500}, alignment: {min: 16}}
  - {family: panel-async, parameters: {warps: [8, 12]}, when: *heavy}
  - {family: panel-async, parameters: {producers: 2}, when: *heavy}
  - {family: panel-async, parameters: {ring_kb: 72}, when: *heavy}
  - {family: stream-c, parameters: {lanes: 256}, when: &medium {nonzeros: {max: 4600}}}
  - {family: stream-c, parameters: {columns: 2, rows: 16, early_c: 16}, when: *medium}
  - {family: stream-b, parameters: {rows: 40, lanes: 256}, when: *medium}
  - {family: split-rows, parameters: {columns: 2, parts: 8, staged: 0}, when: *medium}

cholesky:
  # One register tile. Many right-hand sides want a thread each.
  - {family: cholesky-tiled, parameters: {threads: [128, 32]}, when: {order: {max: 16}}}
  - family: cholesky-tiled
    parameters: {rows: 2, threads: 32}
    when: {order: {max: 32}, right_hand_sides: {max: 16}}
  - {family: cholesky-tiled, parameters: {threads: 32}, when: {order: {min: 17, max: 32}}}

  # Matrix cores pay once the updates are most of the work.
  - family: cholesky-cores
    parameters: {subgroups: [4, 5]}
    when: {order: {min: 113, max: 192}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: [10, 16]}
    when: {order: {min: 193}, right_hand_sides: 0}

  # Panels. One that is too wide for the shared memory refuses, and the next is taken.
  - family: cholesky-tiled
    parameters: {rows: 2}
    when: {order: {min: 33, max: 64}, element_bytes: 4}
  - family: cholesky-tiled
    parameters: {rows: 4, width: 16, prefetch: 0, threads: 32}
    when: {order: {min: 33, max: 96}, right_hand_sides: {max: 16}}
  - {family: cholesky-tiled, parameters: {prefetch: 0}, when: {order: {min: 33, max: 256}}}
  - family: cholesky-tiled
    parameters: {rows: 2, width: [16, 8], prefetch: 0}
    when: {order: {min: 33}}
  - {family: cholesky-tiled, parameters: {rows: 2, width: 4}, when: {order: {min: 257}}}
