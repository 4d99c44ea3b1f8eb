//! What the recurrent ops share. Each head of each sequence carries a state through its tokens. The
//! result is packed: every token's output, then the states.

use super::prelude::*;

/// The sizes of a recurrence.
#[derive(Clone, Copy)]
pub struct Recurrence {
    pub heads: usize,
    /// The tokens in each sequence.
    pub tokens: usize,
    pub sequences: usize,
    /// The elements of one head's output for one token, and of its state.
    pub output_len: usize,
    pub state_len: usize,
    /// The states kept: the last first, then the one a token earlier, and so on.
    pub snapshots: usize,
}

/// One token of one head.
#[derive(Clone, Copy)]
pub struct At {
    pub head: usize,
    pub token: usize,
    pub sequence: usize,
}

impl Recurrence {
    /// The elements in the result.
    pub fn len(&self) -> usize {
        let each = (self.tokens * self.output_len)
            .saturating_add(self.snapshots.saturating_mul(self.state_len));
        each.saturating_mul(self.heads * self.sequences)
    }

    /// The shape of a result whose rows hold one token of every head.
    pub fn matrix(&self) -> Shape {
        let width = self.output_len * self.heads;
        [width, self.len() / width, 1, 1]
    }

    /// States the whole result. `step` updates a state and gives the token's output.
    pub fn run(
        &self,
        out: &Output,
        initial: impl Fn(At) -> Vec<Approx> + Sync + Send,
        step: impl Fn(At, &mut [Approx]) -> Vec<Approx> + Sync + Send,
    ) {
        let Self { heads, tokens, sequences, output_len, state_len, snapshots } = *self;
        out.jobs(heads * sequences, tokens * state_len, |job| {
            let (head, sequence) = (job % heads, job / heads);
            let snapshot = |age: usize| {
                heads * sequences * (tokens * output_len + age * state_len) + job * state_len
            };
            let mut state = initial(At { head, token: 0, sequence });
            for token in 0..tokens {
                let output = step(At { head, token, sequence }, &mut state);
                out.put_in_order(
                    ((sequence * tokens + token) * heads + head) * output_len,
                    &output,
                );
                if tokens - token <= snapshots {
                    out.put_in_order(snapshot(tokens - 1 - token), &state);
                }
            }
            // A sequence has no state from before its first token to keep.
            (tokens..snapshots)
                .for_each(|age| out.put_in_order(snapshot(age), &vec![Approx::ANY; state_len]));
        });
    }
}

/// The usual data, where that keeps a recurrence of products within the range of f32.
pub fn moderate(request: &FillRequest) -> Recipe {
    request.like(if request.fill == Fill::Extreme { Fill::Outliers } else { request.fill })
}

/// Rows of about this length, in any direction.
pub fn directions(length: f64) -> Recipe {
    Recipe::normal(0.0, 1.0).then(move |_, _, values| {
        let scale = length / values.iter().map(|x| x * x).sum::<f64>().sqrt();
        values.iter_mut().for_each(|x| *x *= scale);
    })
}
