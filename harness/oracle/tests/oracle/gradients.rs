//! Gradients that are written out by hand in f32 pass, and wrong ones do not.

use opconform_backend::{GUARD, Precision};
use opconform_oracle::{Case, Slots, Symptom, Trial, Verdict};

const ROW: usize = 8;

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// The verdict when `backward` makes each row of the gradient from rows of the first input and of
/// the upstream values.
fn verdict(id: &str, backward: impl Fn(&[f32], &[f32]) -> Vec<f32>) -> Verdict {
    let case: Case = id.parse().unwrap();
    let (program, mut slots) = (case.lower().unwrap(), Slots::default());
    let (wanted, trial) = (program.gradient.unwrap(), Trial::new(&case, &program, &mut slots));
    let (x, upstream) = (floats(&trial.slots[0][GUARD..]), floats(&trial.slots[wanted.upstream]));
    let rows = x.chunks(ROW).zip(upstream.chunks(ROW)).flat_map(|(x, up)| backward(x, up));
    trial.slots[wanted.derivatives] = rows.flat_map(f32::to_le_bytes).collect();
    trial.judge_gradient(&Precision::STRICT).unwrap()
}

fn soft_max_backward(x: &[f32], upstream: &[f32]) -> Vec<f32> {
    let total: f32 = x.iter().map(|x| x.exp()).sum();
    let y: Vec<f32> = x.iter().map(|x| x.exp() / total).collect();
    let dot: f32 = y.iter().zip(upstream).map(|(y, up)| y * up).sum();
    y.iter().zip(upstream).map(|(y, up)| y * (up - dot)).collect()
}

#[test]
fn a_right_gradient_passes_and_each_wrong_one_fails() {
    let faults: [fn(&mut Vec<f32>); 4] = [
        |row| row.iter_mut().for_each(|slope| *slope *= 1.001),
        |row| row[ROW - 1] = 0.0,
        |row| row[3] = f32::NAN,
        |row| row.swap(0, 1),
    ];
    for seed in 0..20 {
        let id = format!("SOFT_MAX a=f32[{ROW},3] wrt=a seed={seed}");
        assert!(matches!(verdict(&id, soft_max_backward), Verdict::Pass { .. }), "{id}");
        for fault in faults {
            let found = verdict(&id, |x, upstream| {
                let mut row = soft_max_backward(x, upstream);
                fault(&mut row);
                row
            });
            assert!(
                matches!(&found, Verdict::Fail(it) if it.symptom == Symptom::WrongValue),
                "{id}"
            );
        }
    }
}

#[test]
fn at_a_kink_only_slopes_between_the_two_sides_pass() {
    let with_slope_at_zero = |slope: f32| {
        verdict("RELU a=f32[8,9] wrt=a fill=ternary", |x, upstream| {
            let slopes = x.iter().map(|&x| if x == 0.0 { slope } else { x.max(0.0) });
            slopes.zip(upstream).map(|(slope, up)| slope * up).collect()
        })
    };
    let passes = |slope| matches!(with_slope_at_zero(slope), Verdict::Pass { .. });
    assert_eq!([-0.1, 0.0, 0.5, 1.0, 1.1].map(passes), [false, true, true, true, false]);
}

#[test]
fn a_gradient_that_is_zero_throughout_is_no_pass() {
    let id = "RELU a=f32[8]:values(-2,-1) wrt=a";
    assert!(matches!(verdict(id, |_, _| vec![0.0; ROW]), Verdict::Skip(_)));
    assert!(matches!(verdict(id, |_, upstream| upstream.to_vec()), Verdict::Fail(_)));
}

#[test]
fn a_case_has_a_gradient_for_each_plain_f32_input() {
    let case: Case = "SOFT_MAX a=f32[8] mask=f16[8] sinks=f32[1]".parse().unwrap();
    let gradients = case.gradients();
    assert!(gradients.iter().map(|case| case.wrt.as_deref()).eq([Some("a"), Some("sinks")]));
    assert_eq!(gradients[0].to_string().parse(), Ok(gradients[0].clone()));
    for id in ["NEG a=f32[8] wrt=b", "NEG a=f16[8] wrt=a", "NEG a=f32[8] wrt=a passes=2"] {
        assert!(id.parse::<Case>().unwrap().lower().is_err(), "{id}");
    }
}
