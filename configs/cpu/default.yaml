matmul:
  # Few rows are fastest unrolled, a cache line of each at a time.
  - family: stream-b
    parameters: {streaming: 1, ahead: 256}
    when: &streamed
      {nonzeros: {max: 600}, m: {max: 64}, k: {max: 96}, reads_c: 0, n: {min: 65536}, alignment: {min: 64}}
  - {family: stream-c, parameters: {streaming: 1, ahead: 256}, when: *streamed}
  - family: stream-b
    parameters: {ahead: 256}
    when: &added {nonzeros: {max: 600}, m: {max: 96}, k: {max: 96}, reads_c: 1}
  - {family: stream-c, parameters: {ahead: 256}, when: *added}
  # A large C that is only written is better streamed, which `packed` does at any alignment.
  - family: stream-c
    parameters: {ahead: 256}
    when: {nonzeros: {max: 600}, m: {max: 48}, k: {max: 64}, reads_c: 0, n: {max: 65535}}
  - family: packed
  - {family: packed, parameters: {vectors: 2, run: 128}, when: {nonzeros: {min: 200}}}
  - {family: packed, parameters: {run: 1024, ahead: 8192}, when: {m: {min: 49}}}

# One thread goes along a row, so that a core reads memory in order.
reduce:
  - family: reduce-split
    parameters: {turns: 64}
    when: {row_bytes: {min: 16384}}
  - family: reduce-rows

cholesky:
  - {family: cholesky-lanes, when: {ragged: 0}}
  - {family: cholesky-serial, when: {ragged: 1}}

# A vector has a lane for each of several elements. One that is wider than the target's is refused.
element:
  - family: element
    parameters: {trays: 1, lanes: [16, 8, 4, 2], prefetch: 1, coalescing: 0, held: 28, unrolled: 200}
  # For arrays too large for trays.
  - family: element
    parameters: {threads: 1, lanes: 4, coalescing: 0, held: 28, unrolled: 200}
