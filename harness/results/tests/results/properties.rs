//! Seeded property tests of the parsers.

use std::path::Path;

use opconform_results::{
    CaseResult, Run,
    Status::*,
    gate::Decision,
    import,
    report::{Detail, Report},
};
use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{
    fixtures::{blessed, jsonl, read_baseline, read_run, run},
    import::{CSV, OLD_LOG},
};

/// Text that is rich in what the formats treat specially.
const TEXT: &str = r#"([a-c "'#=\\<|\t\r\n\x00\u{85}\u{a0}\u{feff}é]|end|note){0,6}"#;

fn runs() -> impl Strategy<Value = Run> {
    let status = select(&[Pass, Fail, Crash, Timeout, Flaky, Skip][..]);
    let cases = btree_map(TEXT, (TEXT, status, TEXT, proptest::option::of(TEXT)), 0..8);
    (cases, TEXT).prop_map(|(cases, driver)| {
        let mut run = run(&[("ADD 1", Pass)]);
        run.header.driver = driver;
        run.cases.extend(cases.into_iter().map(|(id, (op, status, reason, symptom))| CaseResult {
            symptom,
            ..CaseResult::new(id, op.to_ascii_uppercase(), status, reason)
        }));
        run
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn results_read_back(run in runs()) {
        prop_assert_eq!(read_run(&jsonl(&run))?, run);
    }

    #[test]
    fn a_baseline_reads_back_and_accepts_its_run(run in runs()) {
        let baseline = read_baseline(blessed(&run).to_string())?;
        prop_assert_eq!(&baseline, &blessed(&run));
        prop_assert_eq!(baseline.judge(&run, &[])?.decision, Decision::Pass);
    }

    #[test]
    fn text_adds_no_tag_to_a_report(run in runs()) {
        let tags = |run: Run| {
            let runs = [run];
            let report = Report::new(&runs);
            let ops = runs[0].cases_by_op().len();
            let page = report.html(Detail::Full).expect("memory can be written");
            (report.to_string().matches('<').count(), page.matches('<').count() - 2 * ops)
        };
        prop_assert_eq!(tags(run), tags(crate::fixtures::run(&[])));
    }

    #[test]
    fn damage_is_read_or_refused_with_its_place(
        run in runs(),
        edits in vec((any::<Index>(), 0..9usize, vec(any::<u8>(), 0..3)), 1..5),
    ) {
        let damage = |mut bytes: Vec<u8>| {
            for (at, removed, inserted) in &edits {
                let at = at.index(bytes.len());
                bytes.splice(at..bytes.len().min(at + removed), inserted.iter().copied());
            }
            bytes
        };
        let imported = |text: &str| import(&*damage(text.into()), Path::new("log"), None).err();
        let errors = [read_run(&damage(jsonl(&run))).err(), read_baseline(damage(blessed(&run).to_string().into())).err()];
        prop_assert!(errors.into_iter().flatten().all(|error| error.line.is_some()));
        let errors = [imported(OLD_LOG), imported(CSV)];
        prop_assert!(errors.into_iter().flatten().all(|error| error.to_string().starts_with("log")));
    }
}
