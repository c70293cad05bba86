//! Shares blocks out among lanes, of which each thread has one or two.
//!
//! Each block in turn goes to the lane that could start it first. A lane runs its blocks in
//! iteration order and waits only for earlier ones, so the earliest block that is not done can
//! always run, however few cores there are.

use super::graph::Graph;
use super::push;

/// The work that a lane could have done while the news of another's block reached it.
const LATENCY: u64 = 100;

/// A lane must have done so many tasks.
#[derive(Clone, Copy)]
pub struct Wait {
    pub lane: u32,
    pub tasks: u32,
}

#[derive(Default)]
struct Lane {
    /// Each block, and where its waits end.
    tasks: Vec<(u32, u32)>,
    waits: Vec<Wait>,
    /// The time at which the model has it free again.
    free: u64,
    /// For each lane, the most tasks that this one has waited for.
    awaited: Vec<u32>,
}

#[derive(Default)]
pub struct Assignment {
    lanes: Vec<Lane>,
    /// What the model promises, in hundredths.
    pub speedup: u64,
}

impl Assignment {
    pub fn new(graph: &Graph, count: usize) -> Option<Assignment> {
        let mut lanes: Vec<_> = (0..count)
            .map(|_| Lane {
                awaited: vec![0; count],
                ..Lane::default()
            })
            .collect();
        // For each block: when it ends, and the wait that sees it done.
        let mut placed: Vec<(u64, Wait)> = Vec::new();
        for (at, block) in graph.blocks.iter().enumerate() {
            let ready = |lane: usize| {
                let ends = graph
                    .before(at)
                    .map(|other| placed[other])
                    .map(|(end, wait)| {
                        if wait.lane as usize == lane {
                            end
                        } else {
                            end + LATENCY
                        }
                    });
                ends.fold(lanes[lane].free, u64::max)
            };
            // Of lanes that are as good, the one that ran the previous block has its data.
            let previous = placed.last().map_or(0, |(_, wait)| wait.lane as usize);
            let (start, lane) = (previous..count)
                .chain(0..previous)
                .map(|lane| (ready(lane), lane))
                .min_by_key(|&(start, _)| start)?;
            let chosen = &mut lanes[lane];
            let first_wait = chosen.waits.len();
            for wait in graph
                .before(at)
                .map(|other| placed[other].1)
                .filter(|wait| wait.lane as usize != lane)
            {
                if chosen.awaited[wait.lane as usize] < wait.tasks {
                    chosen.awaited[wait.lane as usize] = wait.tasks;
                    match chosen.waits[first_wait..]
                        .iter_mut()
                        .find(|own| own.lane == wait.lane)
                    {
                        Some(own) => *own = wait,
                        None => push(&mut chosen.waits, wait)?,
                    }
                }
            }
            push(&mut chosen.tasks, (at as u32, chosen.waits.len() as u32))?;
            chosen.free = start + block.work;
            push(
                &mut placed,
                (
                    chosen.free,
                    Wait {
                        lane: lane as u32,
                        tasks: chosen.tasks.len() as u32,
                    },
                ),
            )?;
        }
        let span = lanes.iter().map(|own| own.free).max()?;
        Some(Assignment {
            speedup: 100 * graph.total_work() / span.max(1),
            lanes,
        })
    }

    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    pub fn tasks(&self, lane: usize) -> impl Iterator<Item = (usize, &[Wait])> {
        let chosen = &self.lanes[lane];
        chosen.tasks.iter().scan(0, |start, &(block, end)| {
            Some((
                block as usize,
                &chosen.waits[std::mem::replace(start, end as usize)..end as usize],
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::walk::Tracer;
    use super::*;
    use crate::generated::{Span, Touch};
    use std::ops::Range;

    /// For each iteration, the stretches of elements that it reads, and last the one that it
    /// writes.
    struct Rows(Vec<Vec<Span>>);

    fn elements(first: u64, count: u64) -> Span {
        Span::new(4096 + 8 * first, 8 * count)
    }

    impl Tracer for Rows {
        fn written(&self, array: usize) -> Option<Span> {
            let written = self.0.iter().filter_map(|row| row.last().copied());
            written.reduce(Span::union).filter(|_| array == 0)
        }

        fn trace(&self, range: Range<u64>, mut listen: impl FnMut(&[Touch])) {
            for iteration in range {
                let row = &self.0[iteration as usize];
                for (at, &span) in row.iter().enumerate() {
                    listen(&[Touch {
                        iteration,
                        span,
                        tag: (at + 1 == row.len()).into(),
                    }]);
                }
            }
        }
    }

    fn mesh(side: u64) -> Rows {
        let lower = |row: u64| {
            [1, side, side * side]
                .into_iter()
                .filter(move |step| !(row / step).is_multiple_of(side))
                .map(move |step| row - step)
        };
        Rows(
            (0..side.pow(3))
                .map(|row| lower(row).chain([row]).map(|at| elements(at, 1)).collect())
                .collect(),
        )
    }

    #[test]
    fn the_planes_of_a_mesh_overlap() {
        let graph = Graph::of(&mesh(32), 32 * 32 * 32, 2, true).unwrap();
        assert!(Assignment::new(&graph, 2).unwrap().speedup > 180);
    }

    #[test]
    fn a_chain_is_given_up_after_a_first_look() {
        assert!(
            Graph::of(
                &Rows(
                    (0..10_000)
                        .map(|row| vec![elements(row, 1), elements(row + 1, 1)])
                        .collect()
                ),
                10_000,
                2,
                true
            )
            .is_none()
        );
    }

    /// Whatever the rows, a block's waits imply every block with which it has a dependence.
    #[test]
    fn waits_order_every_dependence() {
        let mut seed = 7u64;
        let mut random = |bound: u64| {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) % bound
        };
        for longest in [1, 1, 20, 70].repeat(100) {
            let (count, size, threads) = (
                1 + random(60),
                1 + random(80 * longest),
                1 + random(4) as usize,
            );
            let rows = Rows(
                (0..count)
                    .map(|_| {
                        (0..=random(4))
                            .map(|_| elements(random(size), 1 + random(longest)))
                            .collect()
                    })
                    .collect(),
            );
            let graph = Graph::of(&rows, count as u32, threads, false).unwrap();
            let assignment = Assignment::new(&graph, threads).unwrap();
            // For each block, a bit for each block that is surely done before it.
            let mut done = vec![0u64; graph.blocks.len()];
            for block in 0..graph.blocks.len() {
                for thread in 0..threads {
                    let tasks: Vec<_> = assignment.tasks(thread).collect();
                    let Some(at) = tasks.iter().position(|&(own, _)| own == block) else {
                        continue;
                    };
                    let awaited = tasks[at].1.iter().map(|wait| {
                        assignment
                            .tasks(wait.lane as usize)
                            .nth(wait.tasks as usize - 1)
                            .unwrap()
                            .0
                    });
                    for other in awaited.chain(at.checked_sub(1).map(|at| tasks[at].0)) {
                        assert!(other < block);
                        done[block] |= done[other] | 1 << other;
                    }
                }
            }
            let block_of = |iteration: usize| {
                (0..graph.blocks.len())
                    .find(|&block| graph.range(block).contains(&(iteration as u64)))
                    .unwrap()
            };
            for (later, own) in rows.0.iter().enumerate() {
                for (earlier, other) in rows.0[..later].iter().enumerate() {
                    let meets = |all: &[Span], row: &[Span]| {
                        all.iter()
                            .any(|span| span.shared(*row.last().unwrap()).is_some())
                    };
                    if meets(other, own) || meets(own, other) {
                        assert!(
                            block_of(earlier) == block_of(later)
                                || done[block_of(later)] >> block_of(earlier) & 1 == 1
                        );
                    }
                }
            }
        }
    }
}
