//! `verify` mode's check of what the compiler proved from facts.

use super::reuse::Entry;
use crate::generated::{Call, Touch};
use crate::verify;
use compass_abi::WRITE_TAG;

/// Stops the program if two iterations that were proved independent touch the same byte.
pub fn check(call: Call, entry: &Entry) {
    let Some(audit) = call.of.audit else { return };
    let mut touches = Vec::new();
    for chunk in 0..entry.grid.chunks {
        call.trace(
            audit,
            entry.grid.range(chunk),
            entry.records.get(chunk),
            |some| touches.extend(some),
        );
    }
    if let Some([first, second]) = conflict(touches) {
        let site = call.of.site();
        let (file, line, proof) = (site.file(), site.line(), call.of.proof());
        verify::stop(&format!(
            "{file}:{line}: iterations {first} and {second} touch the same memory, so it is false that {proof}"
        ));
    }
}

/// Two iterations of which one writes a byte that the other touches.
fn conflict(mut touches: Vec<Touch>) -> Option<[u64; 2]> {
    touches.sort_unstable_by_key(|touch| touch.span);
    // Of the reads and of the writes so far: the two that reach furthest, from different
    // iterations.
    let mut furthest: [Vec<Touch>; 2] = Default::default();
    for touch in touches {
        let writes = usize::from(touch.tag & WRITE_TAG != 0);
        let mut rivals = furthest[1 - writes..].iter().flatten();
        if let Some(other) = rivals
            .find(|other| other.span.end > touch.span.start && other.iteration != touch.iteration)
        {
            return Some([
                other.iteration.min(touch.iteration),
                other.iteration.max(touch.iteration),
            ]);
        }
        let own = &mut furthest[writes];
        match own
            .iter_mut()
            .find(|other| other.iteration == touch.iteration)
        {
            Some(same) => same.span.end = same.span.end.max(touch.span.end),
            None => own.push(touch),
        }
        own.sort_unstable_by_key(|touch| std::cmp::Reverse(touch.span.end));
        own.truncate(2);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generated::Span;

    fn find(touches: &[(u64, u64, u64, u64)]) -> Option<[u64; 2]> {
        conflict(
            touches
                .iter()
                .map(|&(iteration, start, end, tag)| Touch {
                    iteration,
                    span: Span { start, end },
                    tag,
                })
                .collect(),
        )
    }

    #[test]
    fn only_a_write_from_another_iteration_conflicts() {
        assert_eq!(
            find(&[(0, 0, 8, 0), (1, 0, 8, 0), (2, 8, 16, 1), (2, 8, 16, 0)]),
            None
        );
        assert_eq!(
            find(&[(0, 0, 64, 0), (1, 0, 32, 0), (0, 24, 25, 1)]),
            Some([0, 1])
        );
        assert_eq!(find(&[(7, 0, 8, 1), (3, 7, 9, 0)]), Some([3, 7]));
    }
}
