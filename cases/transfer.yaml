# Uploads and read-backs of part of a buffer. The bytes around that part must stay as they were.
version: 1
op: TRANSFER
kinds: []
dims: { offset: 0, size: 64, after: 37 }
tensors:
  x: { shape: [offset + size + after], type: i8, usage: [compute, weights] }
params: { from: [heap, pinned, mapped], to: [heap, pinned] }
steps:
  - UPLOAD(x,bytes=[$offset,$size],host=$from)
  - READ(x,bytes=[$offset,$size],host=$to)
fill: normal
cases:
  - name: each-host-memory
    why: Each kind of host memory has a path of its own, and a mapped file cannot be pinned.
    suite: quick
    dims: { offset: 3, size: 4097 }
    params: { from: listed, to: listed }
    tensors: { x: { usage: listed } }

  - name: odd-ranges
    why: A copy that works in words, lines or pages mishandles an unaligned start or end.
    dims:
      offset: [0, 1, 2, 63, 256, 4095]
      size: [1..5, 63..65, 4095..4097, 65537]
      after: [0, 37]
    params: { from: listed }
    vary: 1

  - name: staged-in-pieces
    why: A large copy goes through a staging buffer, one piece at a time.
    dims: { offset: 1, size: [2^20 + 3, 2^22 + 1] }
    params: { from: listed }

  - name: overlapping-uploads
    why: Copies that are in flight together must land in order, and before a read-back.
    dims: { size: [64, 65537] }
    params: { from: listed, to: listed }
    steps:
      - UPLOAD(x,host=$from)
      - UPLOAD(x,bytes=[1,$size],host=$from)
      - UPLOAD(x,bytes=[$(size/2),$(size/2)])
      - READ(x,host=$to)
      - UPLOAD(x,host=$from)
    passes: 2

  - name: known-huge-buffer
    why: One SYCL call on about 5 GB hung; sizes and offsets past 32 bits get cut short.
    suite: full
    dims: { "offset, size": [[1, 2^31 + 1], [0, 5 * 10^9], [2^32 + 1, 4097]] }
    params: { from: listed }
