# The kinds of fault that GPU kernels really have. Every op gets each of these entries, applied to
# the dims, tensors and values that its own file declares.
#
# One or two dims are pushed at a time and the rest stay small, so that all ops together run in
# minutes.
version: 1
kinds:
  # ---- Formulas and data

  - name: plain
    why: Each type, parameter, optional operand and kind of data, with nothing else unusual.
    suite: quick
    vary: each

  - name: fills
    why: Overflow, underflow, ties and rounding differ from one type or parameter to the next.
    fill: listed
    every_dim: min(own, 3)
    first_dim: own + 3
    vary: each

  - name: fills-in-long-rows
    why: A long reduction overflows f16, loses small terms, or forgets a sub-group's share.
    fill: listed
    first_dim: [259, 1027, 4100]
    every_dim: min(own, 2)
    vary: 1
    defer_above: &budget 2^20

  - name: combinations
    why: Types, parameters and optional operands that are each right alone may not be together.
    every_dim: [1, 1, 2, 3, own]
    first_dim: 1..130
    draw: 100
    defer_above: 2^17

  - name: larger-combinations
    why: The same with views, in rows that take more than one group, of lengths that no list has.
    every_tensor: { layout: [contiguous, contiguous, contiguous, contiguous, realistic] }
    every_dim: [1, 1, 1, 1, 2, 3, 5]
    first_dim: 131..2200
    draw: 24
    defer_above: 2^16

  # ---- Strides and offsets

  - name: common-strides
    why: A kernel takes one tensor's strides for another's, or assumes that it is packed.
    suite: quick
    each_tensor: { layout: [padded-rows, padded-planes, swapped-1-2, transposed, offset-one] }

  - name: strides
    why: The rarer views, such as those that repeat a row or skip elements.
    each_tensor: { layout: any }

  - name: strides-of-each-kernel
    why: Each type or mode may have a kernel of its own that ignores a stride or an offset.
    each_tensor: { layout: [padded-rows, padded-planes, padded-cubes, swapped-1-2, transposed, offset-one] }
    fill: first
    vary: each

  - name: permutations
    why: A test for contiguity may let one order of the dims through.
    each_tensor: { layout: permuted }

  - name: strides-with-unit-dims
    why: A dim of size 1 makes a view look contiguous, or leads to a kernel for fewer dims.
    each_tensor: { layout: [padded-rows, padded-planes, padded-cubes, swapped-1-2, transposed, inner-stride] }
    each_dim: 1

  - name: strides-in-long-rows
    why: Long rows take vector loads, which assume packed and aligned data.
    each_tensor: { layout: [padded-rows, padded-planes, swapped-1-2, offset-one] }
    first_dim: [129, 1024]
    every_dim: min(own, 2)
    defer_above: *budget

  - name: strides-in-large-batches
    why: Past some size of any dim there is a tiled kernel, which stages its operands in its own way.
    each_tensor: { layout: [padded-rows, padded-planes, swapped-1-2] }
    each_dim: 35
    among_first: 4
    every_dim: min(own, 2)
    first_dim: min(own, 8)
    defer_above: 2^16

  - name: all-operands-sliced
    why: Every operand is a slice of one wide projection, for a batch of tokens.
    every_tensor: { layout: padded-rows-aligned }
    each_pair: [[128, 35]]
    among_first: 2
    every_dim: min(own, 2)
    defer_above: 2^19

  - name: large-transposes
    why: A transposed operand goes through tiles in local memory once both its edges are long.
    each_tensor: { layout: transposed }
    each_pair: [[259, 261]]
    among_first: 2
    every_dim: 1
    defer_above: 2^19

  - name: mixed-layouts
    why: Real graphs pass several views to one op.
    every_tensor: { layout: [contiguous, contiguous, realistic, padded-rows] }
    every_dim: [1, 1, 2, 3, own]
    first_dim: [own, own + 1, 2 * own]
    draw: 60
    defer_above: 2^17

  # ---- Sizes

  - name: batch-patterns
    why: A broadcast or a batch dim is mishandled, above all when an earlier dim has size 1.
    every_dim: [1, "max(own, 2)"]
    first_dim: [3, own]
    draw: 256
    vary: none
    defer_above: 2^17

  - name: common-tails
    why: The last, partial tile is dropped or overrun.
    suite: quick
    each_dim: [17, 257]
    every_dim: min(own, 2)
    defer_above: *budget

  - name: tails
    why: The last, partial tile is dropped or overrun, whatever the tile's size.
    each_dim: [1..9, 13, 15..17, 31..33, 47, 63..65, 97, 127..129, 193]
    every_dim: min(own, 2)
    first_dim: min(own, 7)
    vary: 1
    defer_above: *budget

  - name: group-limits
    why: A dim outgrows a work-group, a slab of the grid, or an 8-bit index.
    each_dim: [255, 256, 511..513, 769, 1023..1025, 2049]
    every_dim: min(own, 2)
    first_dim: min(own, 3)
    vary: 1
    defer_above: *budget

  - name: sizes-of-each-kernel
    why: Each type or mode has tails and limits of its own. All else is 1, so the total is odd too.
    each_dim: [67, 1029]
    among_first: 4
    every_dim: 1
    first_dim: min(own, 3)
    fill: first
    vary: each
    defer_above: 2^16

  - name: unit-dims-of-each-kernel
    why: Each type or mode has its own shortcuts for a dim of size 1.
    each_dim: 1
    every_dim: min(own, 2)
    first_dim: min(own, 4)
    fill: first
    vary: each

  - name: grid-limits
    why: A dim outgrows an axis of the grid, or a 16-bit index, by enough for a maximum to lie there.
    each_dim: 70001
    every_dim: 1
    first_dim: min(own, 3)
    defer_above: *budget

  - name: two-dims-in-tiles
    why: A tile has two edges, and its corner is ragged, or needs no bounds check, only if both agree.
    each_pair: [[33, 35], [70, 17], [128, 64]]
    among_first: 5
    every_dim: 1
    first_dim: min(own, 3)
    vary: 1
    defer_above: 2^16

  - name: three-dims-in-tiles
    why: Heads and tokens, or the three edges of a product, all outgrow a tile.
    each_pair: [[35, 33]]
    among_first: 4
    every_dim: 1
    first_dim: 128
    defer_above: 2^19

  - name: two-dims-on-one-axis
    why: Two dims that share an axis of the grid, or a 16-bit index, outgrow it together.
    each_pair: [[257, 259]]
    among_first: 4
    every_dim: 1
    defer_above: 2^19

  - name: prompt-batch
    why: Many long rows take another kernel, and a million elements meet a fault that is as rare.
    each_pair: [[1027, 1025]]
    among_first: 2
    every_dim: 1
    defer_above: 2^22

  - name: model-rows
    why: The widths of real models choose kernels that small sizes never reach.
    first_dim: [384, 768, 1536, 2048, 2880, 4096, 5120, 8192, 11008, 14336]
    every_dim: min(own, 2)
    defer_above: *budget

  - name: more-model-rows
    why: Some kernels are compiled for one width exactly.
    first_dim: [96, 160, 192, 320, 640, 896, 1152, 1280, 2304, 2560, 3072, 3584, 7168, 12288, 16384]
    every_dim: 1
    defer_above: 2^17

  - name: long-rows-of-each-kernel
    why: Each type or mode has its own path for whole vectors, and for rows that outgrow local memory.
    first_dim: [256, 4096, 16387]
    every_dim: 1
    fill: first
    vary: each
    defer_above: 2^17

  - name: shapes-like-models
    why: Kernels are chosen by several sizes at once, and by whether they are whole tiles.
    first_dim: &rows [128, 256, 512, 1024, 1027, 2048, 4096, 4099, 8192]
    every_dim: &batches [1, 1, 2, 8, 32, 35, 64, 128, 131, 256, 512, 1027]
    fit_within: 2^18
    draw: 24

  - name: views-like-models
    why: The same, where the operands are slices or have their heads and tokens swapped.
    every_tensor: { layout: [contiguous, contiguous, padded-rows-aligned, padded-planes, swapped-1-2] }
    first_dim: *rows
    every_dim: *batches
    fit_within: 2^17
    draw: 20

  - name: all-dims-larger
    why: Work is split in another way once there is enough of it.
    every_dim: [2 * own + 1, 4 * own]
    draw: 2
    defer_above: *budget

  # ---- Memory and state

  - name: in-place
    why: The kernel overwrites an operand and then reads it.
    suite: quick
    tensors: { dst: { layout: in-place } }
    first_dim: [own, 1027]
    every_dim: min(own, 2)

  - name: in-place-tails
    why: A tail that overlaps the last whole vector computes some elements twice.
    tensors: { dst: { layout: in-place } }
    first_dim: [7, 259]
    every_dim: 1
    fill: first
    vary: each

  - name: in-place-views
    why: In place, the destination has the operand's strides, whatever its type.
    tensors: { dst: { layout: in-place } }
    each_tensor: { layout: [padded-rows, swapped-1-2] }
    fill: first
    vary: 2

  - name: reused-memory
    why: A fused kernel writes over a tensor that the allocator thought dead.
    memory: reuse
    fill: first
    first_dim: [own, 1027]
    every_dim: min(own, 2)
    vary: 2
    defer_above: *budget

  - name: weights
    why: A backend keeps state in a weight, or caches a result that the next pass must not see.
    each_tensor: { usage: weights }
    passes: 2
    defer_above: *budget

  - name: new-data
    why: Each type or mode may keep a converted copy of an operand, and miss the next upload.
    passes: 2
    fill: first
    vary: each
    defer_above: *budget

  - name: repeats
    why: A missing barrier gives another result on another run.
    first_dim: 1027
    every_dim: min(own, 2)
    repeats: 4
    defer_above: *budget

  - name: many-repeats
    why: Each type or mode has barriers of its own, and a race may be lost only once in many runs.
    first_dim: 131
    every_dim: min(own, 2)
    repeats: 16
    fill: first
    vary: each
    defer_above: *budget

  # ---- Only in the full suite

  - name: wide-grids
    why: A kernel that takes several rows at once outgrows the grid later; 2^24 ends exact floats.
    suite: full
    each_dim: [65535, 65536, 2^18 + 1, 2^20 + 1, 2^24 + 3]
    every_dim: 1
    first_dim: min(own, 3)
    vary: 1

  - name: more-combinations
    why: Faults that need several things at once.
    suite: full
    every_tensor: { layout: [contiguous, contiguous, contiguous, realistic, any] }
    every_dim: [1, 1, 1, 2, 3, 5, own]
    first_dim: 1..1100
    draw: 1000

  - name: past-32-bits
    why: A byte offset passes 4 GiB, or an element index passes 2^31.
    suite: full
    grow_to: [2^30, 2^31]
    every_dim: min(own, 2)
    first_dim: own
