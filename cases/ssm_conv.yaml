version: 1
op: SSM_CONV
dims: { channels: 128, tokens: [5, 1], seqs: 2, taps: [4, 3, 9] }
fixed: [taps]
tensors:
  x: { shape: [tokens + taps - 1, channels, seqs] }
  kernel: { shape: [taps, channels] }
cases:
  - name: every-width
    why: Kernels are compiled for a few widths, and the others must be refused or handled.
    dims: { taps: [1..9, 15, 16], tokens: [1, 5, 33], seqs: 1 }

  - name: prompts
    why: Past 32 tokens the work is split along them too, for whole groups of channels.
    dims: { channels: [128, 384], tokens: [32, 33, 70], taps: listed }
