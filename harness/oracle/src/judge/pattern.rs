//! Says in words where the wrong elements lie, which often names the fault.

use itertools::Itertools;

/// What one position along each dim is called.
const NOUNS: [&str; 4] = ["column", "row", "plane", "batch"];

/// Describes `count` wrong elements, from the positions along each dim at which there are any.
pub(super) fn describe(touched: &[Vec<bool>; 4], count: usize) -> String {
    let positions =
        touched.each_ref().map(|dim| dim.iter().positions(|&wrong| wrong).collect_vec());
    let is_solid = positions.iter().map(Vec::len).product::<usize>() == count;
    let limits = (0..4).filter(|&dim| positions[dim].len() < touched[dim].len());
    let limits =
        limits.map(|dim| name(&positions[dim], touched[dim].len(), NOUNS[dim])).join(" in ");
    match (is_solid, limits.is_empty()) {
        (true, true) => "the whole tensor".into(),
        (false, true) => "scattered over the whole tensor".into(),
        (true, false) if count == 1 => limits,
        (true, false) => format!("all of {limits}"),
        (false, false) => format!("some of {limits}"),
    }
}

/// Names some, but not all, of `size` positions.
fn name(positions: &[usize], size: usize, noun: &str) -> String {
    let plural = if noun == "batch" { "batches".into() } else { format!("{noun}s") };
    let (first, last, count) = (positions[0], positions[positions.len() - 1], positions.len());
    let step = positions.iter().tuple_windows().map(|(a, b)| b - a).all_equal_value();
    match (count, step) {
        (1, _) if last == size - 1 => format!("the last {noun}"),
        (1, _) if first == 0 => format!("the first {noun}"),
        (1, _) => format!("{noun} {first}"),
        (_, Ok(1)) if first == 1 && last == size - 1 => format!("every {noun} but the first"),
        (_, Ok(1)) if last == size - 1 => format!("the {plural} from {first} on"),
        (_, Ok(1)) => format!("{plural} {first} to {last}"),
        (2..=4, _) => format!("{plural} {}", positions.iter().format(", ")),
        (_, Ok(step)) => format!("{plural} {first} to {last} in steps of {step}"),
        _ => format!("{count} {plural} between {first} and {last}"),
    }
}

#[cfg(test)]
mod tests {
    use super::describe;

    fn of(ne: [usize; 2], is_wrong: impl Fn(usize, usize) -> bool) -> String {
        let mut touched = [vec![false; ne[0]], vec![false; ne[1]], vec![true], vec![true]];
        let wrong = itertools::iproduct!(0..ne[0], 0..ne[1]).filter(|&(i0, i1)| is_wrong(i0, i1));
        let count = wrong.map(|(i0, i1)| (touched[0][i0], touched[1][i1]) = (true, true)).count();
        describe(&touched, count)
    }

    #[test]
    fn common_faults_get_their_names() {
        assert_eq!(of([17, 3], |i0, _| i0 == 16), "all of the last column");
        assert_eq!(of([8, 5], |_, i1| i1 > 0), "all of every row but the first");
        assert_eq!(of([40, 2], |i0, _| i0 >= 32), "all of the columns from 32 on");
        assert_eq!(of([16, 2], |i0, _| i0 % 2 == 1), "all of columns 1 to 15 in steps of 2");
        assert_eq!(of([8, 5], |i0, i1| (i0, i1) == (3, 4)), "column 3 in the last row");
        assert_eq!(of([4, 4], |i0, i1| i0 == i1), "scattered over the whole tensor");
    }
}
