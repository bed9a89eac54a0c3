# For any GPU whose plugin has no config for it: the portable variants that were fastest on an H100.
matmul:
  # Arrays of (elements, nodes) pass through shared memory.
  - family: slab-unrolled
    when: {transposed: {min: 1}, nonzeros: {max: 2600}, column_bytes: {max: 1400}, alignment: {min: 16}}
  - family: slab-unrolled
    parameters: {aligned: 0}
    when: {transposed: {min: 1}, nonzeros: {max: 2600}, column_bytes: {max: 1400}}
  - family: slab-gather
    parameters: {residents: [2, 1]}
    when: {transposed: 2, intensity: {max: 16}, alignment: {min: 16}}
  - family: slab-gather
    parameters: {aligned: 0}
    when: {transposed: 2, intensity: {max: 16}, alignment: {max: 8}}

  # f32 takes twice the columns for the same bytes.
  - family: stream-c
    parameters: {columns: 2, rows: 32, early_c: 16}
    when: &f32 {element_bytes: 4, nonzeros: {max: 4600}, alignment: {min: 16}}
  - {family: stream-c, parameters: {columns: 2, lanes: 256}, when: *f32}
  - {family: stream-c, parameters: {columns: 4, rows: 16, early_c: 16}, when: *f32}
  - {family: stream-b, parameters: {columns: 2, rows: 40, lanes: 256}, when: *f32}
  - {family: split-rows, parameters: {columns: 4, parts: 8, staged: 0}, when: *f32}

  - family: stream-c
    parameters: {rows: 32, early_c: 16}
    when: {nonzeros: {max: 4600}}
  - family: stream-c
    parameters: {lanes: 256}
    when: &f64 {element_bytes: 8, nonzeros: {max: 4600}}
  - {family: stream-c, parameters: {columns: 2, rows: 16, early_c: 16}, when: *f64}
  - {family: stream-b, parameters: {rows: 40, lanes: 256}, when: *f64}
  - {family: split-rows, parameters: {columns: 2, parts: 8, staged: 0}, when: *f64}

  # Small blocks, so that some multiply while others wait for their slabs.
  - family: looped
    parameters: {columns: [4, 2], vectors: 2, teams: 4, slab: 32, fit: 4}
    when: {alignment: {min: 16}}
  - family: looped
    parameters: {columns: [4, 2], teams: 4, slab: 32}
    when: {nonzeros: {min: 2000}, alignment: {min: 16}}
  - family: looped
    parameters: {columns: [4, 2], rows: 4, teams: 2, slab: 0}
    when: {nonzeros: {min: 2000}, density_percent: {max: 5}, alignment: {min: 16}}
  - family: looped

reduce:
  - {family: reduce-split, when: {row_bytes: {min: 98304}}}
  - {family: reduce-split, when: {row_bytes: {min: 16384}, all: 1}}
  - family: reduce-rows
  - family: reduce-split
    parameters: {aligned: 0}
    when: {columns: {min: 16384}, alignment: {max: 8}}
  - {family: reduce-rows, parameters: {aligned: 0}, when: {alignment: {max: 8}}}

cholesky:
  # One register tile. Many right-hand sides want a thread each.
  - {family: cholesky-tiled, parameters: {threads: [128, 32]}, when: {order: {max: 16}}}
  - family: cholesky-tiled
    parameters: {rows: 2, threads: 32}
    when: {order: {max: 32}, right_hand_sides: {max: 16}}
  - {family: cholesky-tiled, parameters: {threads: 32}, when: {order: {min: 17, max: 32}}}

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

element:
  # Where elements lie side by side, a block wants many of them. Like components make room for that.
  - family: element
    parameters: {sliced: 1, tiles: 1, weights_on_chip: 0, threads: [256, 512], resident: 1024, staged: 1}
    when: &like_dense {interleaved: 1, slices: {min: 2}, nonzeros: {min: 101}}
  - family: element
    parameters: {sliced: 1, tiles: 1, weights_on_chip: 0, threads: [512, 256], resident: 1024, early: 8}
    when: {interleaved: 1, slices: {min: 2}}
  - family: element
    parameters: {sliced: 1, tiles: 1, weights_on_chip: 0, blocks: 2, threads: [384, 512], staged: 1}
    when: *like_dense
  - family: element
    parameters: {sliced: 1, tiles: 1, weights_on_chip: 0, threads: 640, resident: 1024, prefetch: 128}
    when: *like_dense
  - {family: element, parameters: {sliced: 1, threads: 256, resident: 512, core: [1, 2], early: 8}, when: *like_dense}
  - family: element
    parameters: {sliced: 1, cores: 0, threads: [256, 512], resident: [768, 1536], early: 8}
    when: {interleaved: 1, slices: {min: 2}, nonzeros: {max: 600}}

  # Many components that mix fill shared memory with a few elements. Two blocks then hide each
  # other's loads.
  - family: element
    parameters: {blocks: 2, threads: 256, held: 40, halves: [1, 0], staged: [0, 1], tiles: 1, weights_on_chip: 0, core: 2}
    when: &mixed {interleaved: 1, slices: 1, bytes: {min: 4000}}
  - family: element
    parameters: {blocks: 2, threads: [224, 256], held: 40, halves: 1, prefetch: 128, tiles: 1, weights_on_chip: 0, core: 2}
    when: *mixed
  - family: element
    parameters: {blocks: 4, threads: 128, held: 40, halves: [1, 0], staged: 1, tiles: 1, weights_on_chip: 0, core: 2}
    when: *mixed
  - family: element
    parameters: {blocks: 1, threads: 512, held: 40, staged: 1, tiles: 1, weights_on_chip: 0, core: 2}
    when: *mixed

  # A brief launch needs small groups, which reach every multiprocessor, and no weights to copy.
  - family: element
    parameters: {coalescing: 0, core: 2, tiles: 1, weights_on_chip: 0, early: 8}
    when: {brief: 1, interleaved: 0, nonzeros: {min: 101}}
  - {family: element, parameters: {resident: 512}, when: {brief: 1, restricted: 1, length: {max: 20}}}
  - {family: element, parameters: {threads: 32, staged: 1}, when: {brief: 1, interleaved: 0, length: {max: 20}}}

  # Through a restriction there is usually one field, which matrix cores keep in registers from the
  # gather to the scatter. Large weights leave room for one block, so it has more threads.
  - family: element
    parameters: {threads: 256, coalescing: 0}
    when: {restricted: 1, nonzeros: {min: 1500}}
  - {family: element, parameters: {staged: 1}, when: {restricted: 1, nonzeros: {min: 101}}}
  - {family: element, parameters: {resident: 512}, when: {restricted: 1, length: {max: 20}}}

  # Tiles hold least, and so suit any number of components.
  - {family: element, parameters: {tiles: 1, weights_on_chip: 0}, when: &dense {nonzeros: {min: 101}}}
  - {family: element, parameters: {tiles: 1, weights_on_chip: 0}, when: {length: {min: 21}}}
  - {family: element, parameters: {held: 40, resident: 512, prefetch: 64}}

  # Each of these wins somewhere.
  - {family: element}
  - {family: element, parameters: {sliced: 1, resident: 512}, when: {slices: {min: 2}}}
  - {family: element, parameters: {staged: 1}}
  - {family: element, parameters: {resident: 384, prefetch: 64}}
  - {family: element, parameters: {held: 16, resident: 768, prefetch: 64}}
  - {family: element, parameters: {resident: [512, 768]}, when: &lines {nonzeros: {max: 150}}}
  - {family: element, parameters: {early: 8}, when: *lines}
  - {family: element, parameters: {coalescing: 0}, when: *lines}
  - {family: element, parameters: {streaming: 1, resident: 512}, when: *lines}
  - {family: element, parameters: {span: 25, staged: 1}, when: {length: {min: 2, max: 4}}}
  - {family: element, parameters: {coalescing: 400, resident: 512}, when: *dense}
  - {family: element, parameters: {coalescing: 0, threads: 384}, when: *dense}
  - {family: element, parameters: {coalescing: 0, core: 2, threads: 256, resident: 512}, when: *dense}
  - family: element
    parameters: {coalescing: 0, core: 2, tiles: 1, weights_on_chip: 0, resident: 512}
    when: *dense
  - {family: element, parameters: {held: 32}, when: *dense}
  - {family: element, parameters: {threads: [256, 512], resident: 512}, when: &side_by_side {interleaved: 1, slices: 1}}
  - {family: element, parameters: {threads: 256, resident: 768, prefetch: 64}, when: *side_by_side}
  - {family: element, parameters: {threads: 32, early: 8}, when: &brief {brief: 1, interleaved: 0}}
  - {family: element, parameters: {blocks: 4, threads: 128, staged: 1}, when: *brief}
  - family: element
    parameters: {threads: [128, 256], coalescing: 0, core: 2, tiles: 1, weights_on_chip: 0, early: 8, staged: 1}
    when: *brief
  - {family: element, parameters: {resident: 512, prefetch: 0}, when: {brief: 1, restricted: 1}}
