//! Judging and blessing.

use opconform_backend::Evidence;
use opconform_results::{
    CaseResult, Header, Mode, Run,
    Status::{self, *},
    gate::{Baseline, Decision, Judgement, Kind, Refusal},
};

use crate::fixtures::{blessed, read_baseline, run};

fn judge(baseline: &Baseline, run: &Run) -> Judgement {
    baseline.judge(run, &[]).expect("the baseline applies")
}

fn cases(judgement: &Judgement) -> Vec<(Kind, &str)> {
    let changes = judgement.changes.iter();
    changes.flat_map(|(&kind, all)| all.iter().map(move |change| (kind, &*change.case))).collect()
}

#[test]
fn every_change_of_status_is_judged() {
    const ALL: [Status; 6] = [Pass, Fail, Crash, Timeout, Flaky, Skip];
    for (before, now) in ALL.into_iter().flat_map(|before| ALL.map(|now| (before, now))) {
        let (kind, is_red) = match (before, now) {
            (Pass | Skip, Pass) | (Skip, Skip) => (None, false),
            (Pass, Skip) => (Some(Kind::NowSkipped), true),
            (Pass | Skip, _) => (Some(Kind::NewFailure), true),
            (_, Pass) => (Some(Kind::Fixed), false),
            (_, Skip) => (Some(Kind::Withdrawn), false),
            _ if before == now => (Some(Kind::Known), false),
            _ => (Some(Kind::FailsDifferently), true),
        };
        let [old, new] = [before, now].map(|status| run(&[("ADD 1", status), ("ADD 2", Pass)]));
        let judgement = judge(&blessed(&old), &new);
        assert_eq!(cases(&judgement), Vec::from_iter(kind.zip(Some("ADD 1"))), "{before} to {now}");
        let decision = if is_red { Decision::Regressed } else { Decision::Pass };
        assert_eq!(judgement.decision, decision, "{before} to {now}");
    }
}

#[test]
fn a_known_failure_may_change_its_figures_but_not_its_symptom() {
    let mut now = run(&[("ADD 1", Fail)]);
    let baseline = blessed(&now);
    now.cases[0].reason = Some("4 of 9 are wrong".into());
    assert_eq!(judge(&baseline, &now).decision, Decision::Pass);
    now.cases[0].symptom = Some("changed input".into());
    assert_eq!(cases(&judge(&baseline, &now)), [(Kind::FailsDifferently, "ADD 1")]);
}

#[test]
fn a_claim_does_not_stand_in_for_a_pass_and_may_not_be_lost() {
    let claimed = Run { cases: vec![CaseResult::claimed("ADD 1", "ADD")], ..run(&[]) };
    let lost = [(Kind::NowSkipped, "ADD 1")];
    assert_eq!(cases(&judge(&blessed(&run(&[("ADD 1", Pass)])), &claimed)), lost);
    assert_eq!(cases(&judge(&blessed(&claimed), &run(&[("ADD 1", Skip)]))), lost);
}

#[test]
fn a_case_with_no_result_is_a_regression() {
    let baseline = blessed(&run(&[("ADD 1", Pass), ("ADD 2", Pass), ("MUL 1", Fail)]));
    let now = run(&[("ADD 1", Pass)]);
    let missing = |case| (Kind::NoResult, case);
    assert_eq!(cases(&judge(&baseline, &now)), ["1 case of ADD", "MUL 1"].map(missing));
    let selected = ["ADD 1", "ADD 2", "ADD 3"].map(String::from);
    let judgement = baseline.judge(&now, &selected).unwrap();
    assert_eq!(cases(&judgement), ["ADD 2", "ADD 3", "MUL 1"].map(missing));
    assert_eq!(judgement.decision, Decision::Regressed);
}

#[test]
fn part_of_a_run_judges_and_blesses_only_its_own_cases() {
    let whole = |status| run(&[("ADD 1", status), ("MUL 1", Fail), ("MUL 2", Pass)]);
    let narrowings: [fn(&mut Header); 5] = [
        |header| header.selection.ops = vec!["ADD".into()],
        |header| header.selection.params = Some("1".into()),
        |header| header.selection.rerun = Some("old.jsonl".into()),
        |header| header.selection.cases = vec!["mine.yaml".into()],
        |header| header.shard = "1/2".parse().ok(),
    ];
    for narrow in narrowings {
        let (baseline, mut part) = (blessed(&whole(Pass)), run(&[("ADD 1", Crash)]));
        narrow(&mut part.header);
        assert_eq!(cases(&judge(&baseline, &part)), [(Kind::NewFailure, "ADD 1")]);
        assert_eq!(baseline.bless(&part).unwrap(), blessed(&whole(Crash)));
    }
}

#[test]
fn blessing_a_whole_run_drops_the_cases_that_are_gone() {
    let now = run(&[("ADD 1", Pass)]);
    let baseline = blessed(&run(&[("ADD 1", Fail), ("ADD 2", Pass), ("MUL 1", Fail)]));
    assert_eq!(baseline.bless(&now).unwrap(), blessed(&now));
}

#[test]
fn blessing_keeps_notes() {
    let text = blessed(&run(&[("ADD 1", Fail)])).to_string();
    let noted = read_baseline(text.replace("ADD 1\n", "ADD 1\nnote a driver bug\n")).unwrap();
    let now = run(&[("ADD 1", Crash), ("ADD 2", Pass)]);
    let text = noted.bless(&now).unwrap().to_string();
    assert!(text.contains("crash ADD 1\n  symptom wrong values\n  note a driver bug\n"), "{text}");
}

#[test]
fn an_incomplete_or_empty_run_never_passes() {
    let whole = run(&[("ADD 1", Pass)]);
    let cut = Run { complete: false, ..whole.clone() };
    assert_eq!(judge(&blessed(&whole), &cut).decision, Decision::Incomplete);
    assert_eq!(blessed(&whole).bless(&cut), Err(Refusal::Incomplete));
    let skipped = run(&[("ADD 1", Skip)]);
    assert_eq!(judge(&blessed(&skipped), &skipped).decision, Decision::NothingRan);
}

#[test]
fn another_kind_of_run_is_refused_and_an_update_is_shown() {
    let after = |edit: fn(&mut Header)| {
        let mut now = run(&[("ADD 1", Pass)]);
        let baseline = blessed(&now);
        edit(&mut now.header);
        let fact = |refusal: Refusal| refusal.to_string().split(' ').nth(2).map(str::to_owned);
        let notices = baseline.judge(&now, &[]).map(|judgement| judgement.notices.join("; "));
        (notices.map_err(|refusal| fact(refusal).unwrap()), baseline.bless(&now).is_ok())
    };
    let refused = |fact: &str| (Err(fact.to_owned()), false);
    assert_eq!(after(|header| header.pci_id = Some(0x56a0)), refused("pci-id"));
    assert_eq!(after(|header| header.evidence = Evidence::Compiled), refused("evidence"));
    assert_eq!(after(|header| header.backend = "ggml".into()), refused("backend"));
    assert_eq!(after(|header| header.mode = Mode::Support), refused("mode"));
    assert_eq!(after(|header| header.seed = Some(2)), refused("seed"));

    let shown = |notice: &str, can_bless| (Ok(notice.to_owned()), can_bless);
    assert_eq!(after(|h| h.driver = "2".into()), shown("driver: was driver 1, now 2", true));
    assert_eq!(after(|h| h.device = "gpu:1".into()), shown("device: was gpu, now gpu:1", true));
    assert_eq!(
        after(|h| h.suite = Some("quick".into())),
        shown("suite: was standard, now quick", false)
    );
}
