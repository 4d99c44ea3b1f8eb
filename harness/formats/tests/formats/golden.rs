//! Every block format against the vectors in `golden/vectors/types`.

use std::{fs, path::Path};

use crate::{assert_decodes_to, quantized};

#[test]
fn every_format_decodes_its_vector_at_any_alignment() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../golden/vectors/types");
    for dtype in quantized() {
        let file = fs::read(folder.join(format!("{}.bin", dtype.name().to_lowercase()))).unwrap();
        let (blocks, values) = file.split_at(dtype.bytes(512));
        let values: Vec<_> = values.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect();
        assert_decodes_to(dtype, blocks, &values);
        assert_decodes_to(dtype, &[&[0], blocks].concat()[1..], &values);
        assert_decodes_to(dtype, &blocks[dtype.block_bytes()..], &values[dtype.block_len()..]);
    }
}
