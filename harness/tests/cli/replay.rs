//! `replay` needs nothing but an id.

use similar_asserts::assert_eq;

use crate::common::Sandbox;

#[test]
fn replay_reproduces_every_kind_of_result() {
    let (sandbox, options) = (Sandbox::new(), "-b emu:pvc --kernels kernels --output jsonl");
    let run = sandbox.run(&format!("{options} -o SCALE --suite quick")).exits(1).results();
    for case in &run.cases {
        let again = sandbox.run(&format!("replay '{}' {options}", case.id)).results();
        let [again] = again.cases.as_slice() else { panic!("{again:?}") };
        assert_eq!(
            (again.status, &again.reason, &again.mismatch),
            (case.status, &case.reason, &case.mismatch)
        );
    }
}

#[test]
fn a_findings_command_fails_as_the_finding_says() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.run("-b emu:a770 --kernels kernels -o CONT --suite quick --output jsonl").results();
    let finding = &run.findings[0];
    let arguments = finding.replay.strip_prefix("opconform ").unwrap();
    sandbox.run(arguments).exits(1).prints(&finding.reason).prints("emu:a770");
}

#[test]
fn a_dump_holds_the_inputs_and_both_results() {
    let sandbox = Sandbox::new();
    let case = "SCALE a=f32[3,2] scale=2 bias=1 fill=integers seed=0";
    sandbox.run(&format!("replay {case} -b emu:bmg --kernels kernels --dump out")).exits(1);
    let read = |name: &str| {
        let bytes = std::fs::read(sandbox.path(&format!("out/{name}.npy"))).unwrap();
        let (header, data) =
            bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
        assert!(String::from_utf8_lossy(header).contains("'shape':(1,1,2,3)"));
        data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect::<Vec<_>>()
    };
    let scaled = |bias| read("a.input").iter().map(|value| 2.0 * value + bias).collect::<Vec<_>>();
    assert_eq!(read("dst.expected"), scaled(1.0));
    assert_eq!(read("dst.actual"), scaled(0.0));
    assert_eq!(read("dst.bound").len(), 6);
}
