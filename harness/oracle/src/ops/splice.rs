//! Writing or adding `b` into a window on a copy of `a`. The window's strides and offset are in
//! bytes of the packed result, as in ggml; a stride of 0 stands for that of `a`.

use opconform_backend::{Params, View};

use super::prelude::*;
use crate::{case::is_injective, strided};

pub const OPS: &[Op] = &[
    splice("ACC", |call, out| merge(call, out, Approx::add_unrounded)),
    Op { result: fitted, ..splice("SET", |call, out| merge(call, out, |_, b| b)) },
];

const fn splice(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    Op {
        params: const {
            &[
                Param::int("nb1", 0, 0),
                Param::int("nb2", 0, 0),
                Param::int("nb3", 0, 0),
                Param::int("offset", 0, 0),
            ]
        },
        in_place: InPlace::Allowed(&[0]),
        ..Op::new(
            name,
            &["a", "b"],
            |call| call.require_floats().and_then(|()| fitted(call)),
            reference,
        )
    }
}

fn window(params: &Params, dtype: DType, whole: Shape, ne: Shape) -> View {
    let mut nb = View::contiguous(dtype, whole).nb;
    for (stride, name) in nb[1..].iter_mut().zip(["nb1", "nb2", "nb3"]) {
        *stride = Some(params.size(name)).filter(|&given| given > 0).unwrap_or(*stride);
    }
    View { dtype, ne, nb, offset: params.size("offset") }
}

fn fitted(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    require!(
        a.dtype == b.dtype && (a.dtype.is_float() || a.dtype == DType::I32),
        "both operands must be one float type, or i32"
    );
    require!(b.elements() <= a.elements(), "`b` is larger than `a`");
    let (window, size) = (window(call.params, a.dtype, a.ne, b.ne), a.dtype.block_bytes());
    require!(
        tiles(&[size; 4], &window.nb) && window.offset.is_multiple_of(size),
        "the window must lie on whole elements"
    );
    let reach = (0..4).map(|dim| window.nb[dim].saturating_mul(b.ne[dim] - 1));
    require!(
        reach.fold(window.offset, usize::saturating_add) < a.elements() * size,
        "the window must lie within `a`"
    );
    require!(is_injective(&window), "the window must not overlap itself");
    Ok((a.dtype, a.ne))
}

fn merge(call: &Inputs, out: &Output, f: impl Fn(Approx, Approx) -> Approx) {
    let [a, b] = call.srcs.first();
    let (window, mut all) = (window(call.params, a.dtype, a.ne, b.ne), a.all().items);
    for index in strided::rows(b.ne) {
        let run = &mut all[window.byte_at(index) / a.dtype.block_bytes()..];
        run.iter_mut().zip(b.row(index)).for_each(|(a, b)| *a = f(*a, b));
    }
    out.put_in_order(0, &all);
}
