# Hopper, tuned on an H100. Without tuning, the first candidate that applies is taken; the others
# are there because each wins somewhere.
matmul:
  # Arrays of (elements, nodes) pass through shared memory.
  - family: slab-unrolled
    when: {transposed: {min: 1}, nonzeros: {max: 1000}, column_bytes: {max: 1400}, alignment: {min: 16}}
  - family: slab-unrolled
    parameters: {aligned: 0}
    when: {transposed: {min: 1}, nonzeros: {max: 1000}, column_bytes: {max: 1400}}
  - family: slab-gather
    when: {transposed: 2, intensity: {max: 7}, alignment: {min: 16}}
  - family: slab-gather
    parameters: {aligned: 0}
    when: {transposed: 2, intensity: {max: 7}, alignment: {max: 8}}

  # A narrow problem needs many short blocks to fill the GPU, and starts to read while the kernel
  # ahead ends. Memory moves 4 MB between two launches. More slows a chain in which that kernel
  # writes B.
  - family: panel-direct
    parameters: &direct {panels: 3, early: 4, prefetch_mb: 4}
    when: {n: {max: 40000}, element_bytes: 8, nonzeros: {min: 600, max: 2000},
           density_percent: {min: 60}, alignment: {min: 16}}
  - family: stream-b
    parameters: {rows: 16, early_c: 16, prefetch_mb: 4}
    when: {n: {max: 40000}, nonzeros: {max: 2100}}

  # Unrolled kernels are at the memory limit until their code outgrows the instruction cache, which
  # comes sooner in f64, where an immediate costs two moves beside its FMA.
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {element_bytes: 8, nonzeros: {max: 2100}, intensity: {max: 6}}
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {element_bytes: 8, nonzeros: {max: 700}}
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: {element_bytes: 4, nonzeros: {max: 2100}, alignment: {min: 8}}

  # The tensor cores take the rest.
  - family: panel-tma
    when: &large {nonzeros: {min: 600}, alignment: {min: 16}}
  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {nonzeros: {max: 2100}, alignment: {max: 8}}
  - family: panel-async
    parameters: {aligned: 0}
    when: {nonzeros: {min: 600}, alignment: {max: 8}}

  # Other tilings than the one that the panel model likes best.
  - {family: panel-tma, parameters: {panels: [1, 2, 4]}, when: *large}
  - {family: panel-tma, parameters: {warps: [8, 11, 15]}, when: *large}
  - {family: panel-tma, parameters: {warps: 15, width: 2}, when: *large}
  - {family: panel-tma, parameters: {residents: 2, warps: [7, 8]}, when: *large}
  - {family: panel-tma, parameters: {ring_kb: [48, 72]}, when: *large}
  - {family: panel-tma, parameters: {value_bytes: 8}, when: *large}
  - {family: panel-tma, parameters: {streamed: 1}, when: *large}
  - family: panel-tma
    parameters: {streaming: 1, stages: [2, 3], unroll: [4, 8]}
    when: {intensity: {min: 30}, alignment: {min: 16}}

  # Others for arrays of (elements, nodes).
  - family: panel-async
    when: &transposed {transposed: {min: 1}, nonzeros: {min: 600}, alignment: {min: 16}}
  - {family: panel-tma, parameters: {staged: [0, 1]}, when: *transposed}
  - {family: panel-tma, parameters: {staged: 1, residents: 2, warps: 7}, when: *transposed}
  - family: slab-unrolled
    parameters: {threads: 64, tile_kb: 12}
    when: {transposed: {min: 1}, nonzeros: {max: 2100}, column_bytes: {max: 1400}, alignment: {min: 16}}
  - family: slab-gather
    parameters: {stages: [3, 2]}
    when: &gathered {transposed: 2, intensity: {max: 12}, alignment: {min: 16}}
  - {family: slab-gather, parameters: {threads: 768}, when: *gathered}
  - {family: slab-gather, parameters: {residents: 2, stages: 2, tile_kb: 32}, when: *gathered}

  # Other unrolled kernels.
  - family: stream-c
    parameters: {columns: 2, rows: 16, early_c: 16}
    when: &medium {nonzeros: {max: 2100}, alignment: {min: 16}}
  - {family: split-rows-async, parameters: {columns: 2, parts: 4}, when: *medium}
  - family: split-rows
    parameters: {columns: 2, parts: 8, staged: 0}
    when: &small {nonzeros: {max: 1200}, alignment: {min: 16}}
  - {family: split-k, parameters: {columns: 2, parts: 2, lanes: 64}, when: *small}

  - family: stream-c
    parameters: {columns: 2, residents: 3}
    when: {element_bytes: 8, nonzeros: {max: 500}, alignment: {min: 16}}
  - family: stream-c
    parameters: {lanes: 256, residents: 4}
    when: {element_bytes: 8, nonzeros: {max: 1200}, k: {max: 100}}
  - family: stream-b
    parameters: {columns: 2, rows: 16, lanes: 512}
    when: {element_bytes: 8, nonzeros: {max: 800}, reads_c: 0, alignment: {min: 16}}
  - family: stream-b
    parameters: {rows: 40, lanes: 256}
    when: {element_bytes: 8, nonzeros: {min: 200, max: 4000}, intensity: {max: 6}}
  - family: split-rows-async
    parameters: {parts: 2, lanes: 64, stream_b: 1}
    when: {nonzeros: {min: 700, max: 3000}, density_percent: {max: 20}, reads_c: 0,
           output_percent: {min: 40, max: 60}}

  - family: stream-c
    parameters: {columns: 4, residents: 3}
    when: {element_bytes: 4, nonzeros: {max: 500}, alignment: {min: 16}}
  - family: stream-c
    parameters: {columns: 2, lanes: 256, residents: 4}
    when: {element_bytes: 4, nonzeros: {max: 3500}, k: {max: 130}, alignment: {min: 8}}
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16, near: 1}
    when: {element_bytes: 4, nonzeros: {min: 1000, max: 4000}, alignment: {min: 8}}
  - family: stream-b
    parameters: {columns: 2, rows: 40, lanes: 256}
    when: {element_bytes: 4, nonzeros: {min: 200, max: 4000}, alignment: {min: 8}}
  - family: stream-b
    parameters: {columns: 2, rows: 56}
    when: {element_bytes: 4, nonzeros: {min: 1000, max: 4000}, reads_c: 1, alignment: {min: 8}}
  - family: stream-b
    parameters: {columns: 4, rows: 12, lanes: 512}
    when: &writes
      {element_bytes: 4, nonzeros: {max: 800}, output_percent: {min: 50}, alignment: {min: 16}}
  - family: stream-c
    parameters: {columns: 2, rows: 24, lanes: 512, early_c: 24, residents: 2}
    when: *writes
  # At one instruction for each address, the code for so many non-zeros stays under 128 KB.
  - family: stream-b
    parameters: {rows: 128, fit: 4, near: 1}
    when: {element_bytes: 4, nonzeros: {min: 2000, max: 6500}, density_percent: {max: 20}}

  # Others for a narrow problem. It has time for one trip to memory, so most load early.
  - family: stream-c
    parameters: {rows: [4, 8], early_b: 32, early_c: 16, prefetch_mb: 4}
    when: &narrow {n: {max: 40000}, nonzeros: {max: 4600}}
  - {family: stream-c, parameters: {rows: 32, early_c: 16, prefetch_mb: 4}, when: *narrow}
  - family: stream-c
    parameters: {rows: 16, lanes: 64, early_b: 64, early_c: 32, prefetch_mb: 4}
    when: *narrow
  - family: stream-c
    parameters: {columns: 2, rows: 16, early_c: 16, prefetch_mb: 4}
    when: {n: {max: 40000}, nonzeros: {max: 2100}, alignment: {min: 16}}
  - {family: stream-b, parameters: {rows: [8, 16], early_b: 32, early_c: 16, prefetch_mb: 4}, when: *narrow}
  - {family: split-rows, parameters: {staged: 0, early_b: 48, early_c: 16, prefetch_mb: 4}, when: *narrow}
  - {family: split-rows-async, parameters: {parts: 6, early_b: 32, early_c: 16, prefetch_mb: 4}, when: *narrow}
  - {family: split-rows-async, parameters: {lanes: 160, early_b: 32, early_c: 16, prefetch_mb: 4}, when: *narrow}
  - {family: split-rows-async, parameters: {lanes: 160, early_b: 8, stream_b: 1, prefetch_mb: 4}, when: *narrow}
  - {family: split-k, parameters: {parts: 4, prefetch_mb: 4}, when: {n: {max: 40000}, nonzeros: {max: 1200}}}
  - {family: stream-b, parameters: {rows: 64, lanes: 160, early_b: 32, prefetch_mb: 4}, when: *narrow}
  - family: stream-b
    parameters: {rows: 32, lanes: 32, early_b: 32, near: 1, prefetch_mb: 4}
    when: &narrow_and_long {n: {max: 40000}, nonzeros: {min: 700, max: 4600}}
  - family: stream-b
    parameters: {rows: 8, early_b: 32, early_c: 16, near: 1, prefetch_mb: 4}
    when: *narrow_and_long
  - family: split-rows
    parameters: {parts: 8, stream_b: 1, early_b: 32, near: 1, prefetch_mb: 4}
    when: *narrow_and_long
  - family: stream-c
    parameters: {rows: 32, lanes: 64, early_b: 64, early_c: 32, near: 1, prefetch_mb: 4}
    when: *narrow_and_long
  - family: stream-b
    parameters: {rows: 16, lanes: 32, early_b: 32, near: 1, prefetch_mb: 4}
    when: &narrow_and_short {n: {max: 40000}, nonzeros: {max: 1200}}
  - {family: stream-b, parameters: {rows: 128, lanes: 160, prefetch_mb: 4}, when: *narrow_and_short}
  - family: panel-direct
    parameters: {panels: 8, prefetch_mb: 4}
    when: &narrow_and_dense
      {n: {max: 40000}, nonzeros: {min: 600}, density_percent: {min: 40}, alignment: {min: 16}}
  - {family: panel-direct, parameters: *direct, when: *narrow_and_dense}
  - {family: panel-direct, parameters: {panels: 3, warps: 1, prefetch_mb: 4}, when: *narrow_and_dense}
  - family: panel-tma
    parameters: {width: [4, 5]}
    when: {n: {max: 40000}, nonzeros: {min: 600}, alignment: {min: 16}}
  - family: panel-async
    when: {n: {max: 40000}, nonzeros: {min: 600}, alignment: {min: 16}}

  # Past a thousand rows, the panel kernel reads B again for each pass, and this may do better.
  - family: looped-async
    parameters: {columns: 2, vectors: 2, slab: 32}
    when: {m: {min: 1100}, alignment: {min: 16}}
  - family: looped-async
    when: {m: {min: 1100}}

reduce:
  # A term of 16-bit inputs has much arithmetic for each byte, which a deep ring overlaps with loads.
  - family: reduce-tma
    parameters: {stages: 4, turns: 4}
    when: {inputs: 2, element_bytes: 2, row_bytes: {min: 16384}}
  - family: reduce-rows
    parameters: {loads: 4, threads: 128}
    when: {inputs: 2, element_bytes: 2, row_bytes: {max: 16383}}

  # Past the size of L2, DRAM does best with 96 KB in flight from each multiprocessor. Streaming
  # keeps the results in L2, unless rows are so short that they do not fit.
  - family: reduce-split
    parameters: &from_dram {residents: 3, streaming: 1}
    when: {bytes: &past_l2 {min: 67108864}, row_bytes: {min: 98304}}
  - family: reduce-split
    parameters: *from_dram
    when: {bytes: *past_l2, row_bytes: {min: 16384}, all: 1}
  - family: reduce-rows
    parameters: *from_dram
    when: {bytes: *past_l2, row_bytes: {min: 65}}

  - {family: reduce-split, when: {row_bytes: {min: 98304}}}
  - {family: reduce-split, when: {row_bytes: {min: 16384}, all: 1}}
  - family: reduce-rows
  - {family: reduce-rows, parameters: {loads: 4, residents: 5}, when: {row_bytes: {max: 4096}}}
  - {family: reduce-tma, parameters: *from_dram, when: {row_bytes: {min: 16384}}}

  - family: reduce-split
    parameters: {aligned: 0}
    when: {columns: {min: 16384}, alignment: {max: 8}}
  - {family: reduce-rows, parameters: {aligned: 0}, when: {alignment: {max: 8}}}

cholesky:
  # One register tile.
  - {family: cholesky-tiled, parameters: {threads: 256}, when: {order: {max: 8}}}
  - {family: cholesky-tiled, parameters: {rows: [1, 2], threads: 128}, when: {order: {max: 16}}}
  - family: cholesky-tiled
    parameters: {threads: 32, registers: 128}
    when: {order: {min: 27, max: 32}, right_hand_sides: 0}
  - family: cholesky-tiled
    parameters: {rows: 2, threads: 32}
    when: {order: {min: 17, max: 32}, right_hand_sides: {max: 16}}
  - {family: cholesky-tiled, parameters: {threads: 32}, when: {order: {min: 17, max: 32}}}

  # Matrix cores. Just past one register tile they gain by the copy along rows, and then not again
  # until a warp needs a third panel.
  - family: cholesky-cores
    parameters: {subgroups: 1, whole: 1}
    when: {order: {min: 33, max: 40}, right_hand_sides: 0, element_bytes: 8}
  - family: cholesky-cores
    parameters: {subgroups: 1, whole: 1, unrolled: 1}
    when: {order: {min: 33, max: 39}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: 2}
    when: {order: {min: 65, max: 96}, right_hand_sides: 0, element_bytes: 8}
  - family: cholesky-cores
    parameters: {subgroups: 3}
    when: {order: {min: 81, max: 112}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: 4}
    when: {order: {min: 113, max: 136}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: 5, blocks: 4, ahead: [2, 0]}
    when: {order: {min: 137, max: 160}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: 4, blocks: 4}
    when: {order: {min: 137, max: 192}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: 8}
    when: {order: {min: 193, max: 232}, right_hand_sides: 0}
  - family: cholesky-cores
    parameters: {subgroups: [7, 10], blocks: 2, ahead: 2}
    when: {order: {min: 233, max: 336}, right_hand_sides: 0, element_bytes: 4}
  - family: cholesky-cores
    parameters: {subgroups: [20, 12], ahead: 2}
    when: {order: {min: 233}, right_hand_sides: 0}

  # Panels within a warp, which needs no barrier of the block.
  - family: cholesky-tiled
    parameters: {rows: 2, threads: 32}
    when: {order: {min: 33, max: 64}, element_bytes: 4, right_hand_sides: {max: 16}}
  - family: cholesky-tiled
    parameters: {rows: 4, prefetch: 0, threads: 32}
    when: {order: {min: 65, max: 96}, element_bytes: 4, right_hand_sides: 0}
  - family: cholesky-tiled
    parameters: {rows: 4, width: 16, prefetch: [1, 0], threads: 32}
    when: {order: {min: 33, max: 128}, element_bytes: 8, right_hand_sides: {max: 16}}

  # A block for each matrix. More blocks on a multiprocessor are worth a few spilled registers.
  - family: cholesky-tiled
    parameters: {prefetch: 0, registers: [96, 112]}
    when: {order: {min: 33, max: 320}, element_bytes: 4}
  - family: cholesky-tiled
    parameters: {rows: 2, prefetch: 0, registers: 128}
    when: {order: {min: 129}, element_bytes: 4}
  - {family: cholesky-tiled, parameters: {prefetch: 0, registers: 128}, when: {order: {min: 33}}}
  - family: cholesky-tiled
    parameters: {rows: 4, width: 16, threads: 32}
    when: {order: {min: 33, max: 128}, element_bytes: 4}
  - family: cholesky-tiled
    parameters: {prefetch: 0, registers: 96, width: [32, 16]}
    when: {order: {min: 65, max: 320}, element_bytes: 8}
  - family: cholesky-tiled
    parameters: {rows: 2, prefetch: 0}
    when: {order: {min: 161}, element_bytes: 8}
