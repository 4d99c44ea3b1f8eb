version: 1
op: UPSCALE
dims: { width: 7, height: 5, channels: 3, batch: 2 }
tensors:
  a: { shape: [width, height, channels, batch] }
  dst:
    shape:
      - [2 * width, 3 * height, channels, batch]
      - [width * 5 / 3 + 1, (height + 1) / 2, channels, batch]
      - [(width + 2) / 3, height + 2, 2 * channels, batch + 1]
params: { mode: nearest }
fill: [normal, exact, outliers]
variants:
  interpolated: { params: { mode: [bilinear, bicubic], align_corners: [false, true] } }
cases:
  - name: antialiased
    why: When it shrinks an image, the filter widens, and is renormalised at the borders.
    dims: { width: [1, 7, 40], height: [5, 33] }
    tensors: { dst: { shape: listed } }
    params: { mode: bilinear, antialias: true }
