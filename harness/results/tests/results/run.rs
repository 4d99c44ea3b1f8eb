//! Reading result files, and merging them.

use opconform_results::{MergeError, Plan, Run, Shard, Status::*, merge};

use crate::fixtures::{jsonl, read_run, run, saved_forms};

fn sample() -> Run {
    run(&[("ADD 1", Pass), ("ADD é", Fail), ("MUL 1", Skip)])
}

fn text() -> String {
    String::from_utf8_lossy(&jsonl(&sample())).into()
}

#[test]
fn a_file_cut_anywhere_after_its_header_is_an_incomplete_prefix() {
    let (bytes, whole) = (jsonl(&sample()), sample());
    for end in text().find('\n').unwrap()..bytes.len() - 1 {
        let cut = read_run(&bytes[..end]).unwrap();
        assert!(!cut.complete && whole.cases.starts_with(&cut.cases), "cut at {end}");
    }
}

#[test]
fn files_as_people_save_them_read_the_same() {
    for form in saved_forms(&text()) {
        assert_eq!(read_run(&form).unwrap(), sample());
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    let text = text();
    let lines: Vec<&str> = text.lines().collect();
    let join = |picks: &[usize]| picks.iter().map(|&at| format!("{}\n", lines[at])).collect();
    let damaged: [(String, &str); 8] = [
        (
            text.replace(r#""version":1"#, r#""version":2"#),
            "run:1: the results have format version 2",
        ),
        (join(&[1]), "run:1: this is not the header"),
        (text.replace(r#""status":"fail""#, r#""status":"ok""#), "run:3: unknown variant `ok`"),
        (text.replace(lines[2], &lines[2][..9]), "run:3: EOF while parsing"),
        (join(&[0, 1, 1]), "run:3: this case already has a result, in line 2"),
        (join(&[0, 1, 3, 4]), "run:4: the run had 3 cases, but the file holds 2"),
        (text.repeat(2), "run:6: this follows the closing line"),
        (format!("{}\n{}", lines[0], "x".repeat(5 << 20)), "run:2: the line is longer than 4 MiB"),
    ];
    for (text, message) in damaged {
        let error = read_run(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

fn merged(edit: impl Fn(&mut Run)) -> Result<Run, MergeError> {
    let whole = sample();
    let shard = |index: usize| {
        let mut run = Run { cases: vec![whole.cases[index - 1].clone()], ..whole.clone() };
        run.header.plan = Some(Plan::of(whole.cases.iter().map(|case| &case.id)));
        run.header.shard = Some(Shard { index, count: 3 });
        if index == 3 {
            edit(&mut run);
        }
        (index.to_string().into(), run)
    };
    merge([2, 1, 3].map(shard).into())
}

#[test]
fn shards_from_several_gpus_of_one_model_merge() {
    assert_eq!(merged(|run| run.header.device = "gpu:1".into()).unwrap().cases, sample().cases);
}

#[test]
fn shards_that_are_not_one_run_are_refused() {
    let refusal = |edit: fn(&mut Run)| merged(edit).unwrap_err().to_string();
    assert!(refusal(|run| run.header.seed = Some(2)).contains("seed is 2, not 1"));
    assert!(refusal(|run| run.header.pci_id = Some(1)).contains("pci_id is 1"));
    assert!(refusal(|run| run.header.shard = "3/4".parse().ok()).contains("one of 4 shards"));
    assert!(refusal(|run| run.cases[0].id = "MUL 2".into()).contains("not the 3 cases"));
    assert!(refusal(|run| run.complete = false).contains("3: the run is incomplete"));
}

#[test]
fn an_op_in_another_letter_case_is_the_same_op() {
    let mixed = run(&[("ADD a", Pass), ("add b", Pass), ("Add c", Skip)]);
    let read = read_run(&jsonl(&mixed)).expect("it was just written");
    assert_eq!(read.cases_by_op().into_keys().collect::<Vec<_>>(), ["ADD"]);
}
