//! A window that slides over an image of up to three dims, for convolutions and pooling.

use opconform_backend::Params;

use super::prelude::*;

/// The parameters of a sliding window along each dim, under ggml's names.
pub const STRIDE: [Param; 3] =
    [Param::int("s0", 1, 1), Param::int("s1", 1, 1), Param::int("s2", 1, 1)];
pub const PADDING: [Param; 3] =
    [Param::int("p0", 0, 0), Param::int("p1", 0, 0), Param::int("p2", 0, 0)];
pub const DILATION: [Param; 3] =
    [Param::int("d0", 1, 1), Param::int("d1", 1, 1), Param::int("d2", 1, 1)];

/// A place in an image or in a window.
pub type Point = [usize; 3];

#[derive(Clone, Copy)]
pub struct Window {
    size: Point,
    image: Point,
    stride: Point,
    padding: Point,
    dilation: Point,
}

impl Window {
    /// A window that slides along the first `dims` dims of `image`. A parameter that the op lacks
    /// has its default.
    pub fn new(params: &Params, dims: usize, size: &[usize], image: &[usize]) -> Self {
        let point =
            |sizes: &[usize]| std::array::from_fn(|dim| if dim < dims { sizes[dim] } else { 1 });
        let read = |declared: [Param; 3]| {
            std::array::from_fn(|dim| {
                let given = params.get(declared[dim].name).filter(|_| dim < dims);
                given.unwrap_or(&declared[dim].default()).as_int().unwrap_or(0) as usize
            })
        };
        Self {
            size: point(size),
            image: point(image),
            stride: read(STRIDE),
            padding: read(PADDING),
            dilation: read(DILATION),
        }
    }

    /// The number of elements in the window.
    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// How many places the window takes along each dim.
    pub fn places(&self) -> Result<Point, Invalid> {
        let mut places = [1; 3];
        for (dim, places) in places.iter_mut().enumerate() {
            let reach = self.dilation[dim].saturating_mul(self.size[dim] - 1);
            let room = (self.image[dim] + 2 * self.padding[dim] - 1).checked_sub(reach);
            *places = room
                .ok_or_else(|| Invalid("the window is larger than the padded image".into()))?
                / self.stride[dim]
                + 1;
        }
        Ok(places)
    }

    /// Where in the image element `tap` of the window at `place` lies; `None` in the padding.
    pub fn source(&self, place: Point, tap: usize) -> Option<Point> {
        let along = |dim: usize| {
            let tap = tap / self.size[..dim].iter().product::<usize>() % self.size[dim];
            let at = (place[dim] * self.stride[dim] + tap * self.dilation[dim])
                .checked_sub(self.padding[dim]);
            at.filter(|&at| at < self.image[dim])
        };
        Some([along(0)?, along(1)?, along(2)?])
    }

    /// Element `tap` of the window at `place`, in image number `image` of the packed `images`.
    pub fn read(
        &self,
        images: &[Approx],
        image: usize,
        place: Point,
        tap: usize,
    ) -> Option<Approx> {
        let ([x, y, z], [width, height, depth]) = (self.source(place, tap)?, self.image);
        Some(images[x + width * (y + height * (z + depth * image))])
    }
}

/// For a transposed convolution: the input that tap number `tap` carries to output `at`, if any.
pub fn transposed_source(at: usize, tap: usize, stride: usize, inputs: usize) -> Option<usize> {
    at.checked_sub(tap)
        .filter(|from| from.is_multiple_of(stride))
        .map(|from| from / stride)
        .filter(|&from| from < inputs)
}
