# The portable variants that were fastest on an H100.
matmul:
  # f64
  - family: stream-c
    parameters: {columns: 1, rows: 32, early_c: 16}
    when: {element_bytes: {min: 8}, nonzeros: {max: 4600}}
  - family: stream-c
    parameters: {columns: 1, lanes: 256}
    when: {element_bytes: {min: 8}, nonzeros: {max: 4600}}
  - family: stream-c
    parameters: {columns: 2, rows: 16, early_c: 16}
    when: {element_bytes: {min: 8}, nonzeros: {max: 4600}}
  - family: stream-b
    parameters: {columns: 1, rows: 40, lanes: 256}
    when: {element_bytes: {min: 8}, nonzeros: {max: 4600}}
  - family: split-rows
    parameters: {columns: 2, parts: 8, staged: 0}
    when: {element_bytes: {min: 8}, nonzeros: {max: 4600}}
  - family: looped
    parameters: {columns: 2, vectors: 2, slab: 32}
    when: {element_bytes: {min: 8}}
  # f32
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: stream-c
    parameters: {columns: 2, lanes: 256}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: stream-c
    parameters: {columns: 4, rows: 16, early_c: 16}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: stream-b
    parameters: {columns: 2, rows: 40, lanes: 256}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: split-rows
    parameters: {columns: 4, parts: 8, staged: 0}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: looped
    parameters: {columns: 4, vectors: 2, slab: 32}
    when: {element_bytes: {max: 4}}
  # For any alignment
  - family: stream-c
    parameters: {columns: 1, rows: 32, early_c: 16}
    when: {element_bytes: {max: 4}, nonzeros: {max: 4600}}
  - family: looped
