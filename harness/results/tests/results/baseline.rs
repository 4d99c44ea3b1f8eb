//! The baseline file.

use std::collections::HashSet;

use opconform_results::{Run, Status::*, gate::Decision};

use crate::fixtures::{blessed, case, read_baseline, run, saved_forms};

fn sample() -> Run {
    run(&[("ADD a=q4_K", Fail), ("ADD 2", Pass), ("ADD 3", Skip)])
}

fn passes(count: usize) -> Run {
    let cases = (0..count).map(|n| case(&format!("ADD a=f32[{n}] fill=exact seed=1"), Pass));
    Run { cases: cases.collect(), ..run(&[]) }
}

/// Committed baselines depend on the digests, so a change here needs a new version.
#[test]
fn the_format_is_stable() {
    let text = blessed(&sample()).to_string();
    let body = "\nop ADD\nfail ADD a=q4_K\n  symptom wrong values\npass 1\n  = szlgrnf\nskip 1 a rule\n  = 7w9ed3m\n\nend\n";
    assert!(text.ends_with(body), "{text}");
}

#[test]
fn it_is_compact_sorted_and_changes_little_for_a_new_case() {
    let mut many = passes(2000);
    let before = blessed(&many).to_string();
    assert!(before.len() < 9 * 2000, "{} bytes", before.len());
    many.cases.reverse();
    assert_eq!(blessed(&many).to_string(), before);

    let after = blessed(&passes(2001)).to_string();
    let old_lines: HashSet<&str> = before.lines().collect();
    assert!(after.lines().filter(|line| !old_lines.contains(line)).count() <= 3);
}

#[test]
fn files_as_people_save_them_judge_the_same() {
    let text = blessed(&sample()).to_string();
    let edits = [text.to_uppercase(), text.to_lowercase(), text.replace("\n  ", "\n# why\n\t")];
    for form in saved_forms(&text).into_iter().chain(edits.map(String::into_bytes)) {
        let judgement = read_baseline(form).unwrap().judge(&sample(), &[]).unwrap();
        assert_eq!((judgement.decision, judgement.unrecorded), (Decision::Pass, 0));
    }
}

#[test]
fn damage_is_refused_with_its_cause() {
    let text = blessed(&sample()).to_string();
    for (from, to, cause) in [
        ("baseline 1", "baseline 2", "has version 2"),
        ("opconform-baseline", "hello", "this is not a baseline"),
        ("\nend\n", "\n", "cut off"),
        ("pass 1", "pass 2", "states 2 cases, but lists 1"),
        ("pass 1", "passed 1", "unknown keyword `passed`"),
        ("pass 1", "crash ADD a=q4_K\npass 1", "listed twice"),
        ("pass 1", "pass 1\nnote why", "`note` belongs under a failure"),
        ("pass 1", "<<<<<<< HEAD", "merge conflict"),
        ("seed 1", "seed 1\nseed 2", "`seed` is given twice"),
    ] {
        let error = read_baseline(text.replace(from, to)).unwrap_err();
        assert!(error.line.is_some() && error.cause.contains(cause), "{error}");
    }
}
