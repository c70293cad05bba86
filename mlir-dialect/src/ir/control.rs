//! Loops, conditions and threads of the generated program.

use super::{Builder, Int, Ty, V};

impl<'a> Builder<'a> {
    pub fn each(&'a self, start: impl Int<'a>, end: impl Int<'a>, body: impl FnOnce(V<'a>)) {
        self.each_by(start, end, 1, body);
    }

    pub fn each_in(&'a self, (start, end): (V<'a>, V<'a>), body: impl FnOnce(V<'a>)) {
        self.each(start, end, body);
    }

    pub fn each_by(
        &'a self,
        start: impl Int<'a>,
        end: impl Int<'a>,
        step: i64,
        body: impl FnOnce(V<'a>),
    ) {
        let bounds = [start.of(self), end.of(self), self.int(step)];
        let op = self.create("scf.for", &bounds, &[], &[], &[Some(vec![bounds[0].ty()])]);
        let block = super::blocks(op)[0];
        self.scope(block, || body(self.arguments(block)[0]));
    }

    fn scope(&'a self, block: super::Blk<'a>, body: impl FnOnce()) {
        self.inside(block, || {
            body();
            self.effect("scf.yield", &[], &[]);
        });
    }

    pub fn when(&'a self, condition: V<'a>, then: impl FnOnce()) {
        let op = self.create("scf.if", &[condition], &[], &[], &[Some(vec![]), None]);
        self.scope(super::blocks(op)[0], then);
    }

    pub fn either(&'a self, condition: V<'a>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let op = self.create(
            "scf.if",
            &[condition],
            &[],
            &[],
            &[Some(vec![]), Some(vec![])],
        );
        let blocks = super::blocks(op);
        self.scope(blocks[0], then);
        self.scope(blocks[1], otherwise);
    }

    /// `first && second()`, where `second` runs only if it has to.
    pub fn both(&'a self, first: V<'a>, second: impl FnOnce() -> V<'a>) -> V<'a> {
        let result = self.counter(0);
        self.when(first, || result.set(second().count()));
        result.get().ne(0)
    }

    pub fn repeat(&'a self, condition: impl FnOnce() -> V<'a>, body: impl FnOnce()) {
        let op = self.create("scf.while", &[], &[], &[], &[Some(vec![]), Some(vec![])]);
        let blocks = super::blocks(op);
        self.inside(blocks[0], || {
            self.effect("scf.condition", &[condition()], &[])
        });
        self.scope(blocks[1], body);
    }

    /// Runs `body(arguments, thread, threads)` on every thread of an OpenMP team if that is
    /// `worthwhile`, and else on the caller alone. See [`outlined`](Self::outlined).
    pub fn team(
        &'a self,
        stem: &str,
        key: &str,
        worthwhile: V<'a>,
        arguments: &[V<'a>],
        body: impl FnOnce(&[V<'a>], V<'a>, V<'a>),
    ) {
        let omp = |name| self.external(name, &[], Some(Ty::I32)).expect("a result");
        let with = |thread, threads| [&[thread, threads], arguments].concat();
        let alone = || {
            self.outlined(stem, key, &with(self.int(0), self.int(1)), |all| {
                body(&all[2..], all[0], all[1]);
                None
            });
        };
        let forked = || {
            let attributes = self.named(&[("operandSegmentSizes", "array<i32: 0, 0, 0, 0, 0, 0>")]);
            let op = self.create("omp.parallel", &[], &[], &attributes, &[Some(vec![])]);
            self.inside(super::blocks(op)[0], || {
                let all = with(omp("omp_get_thread_num"), omp("omp_get_num_threads"));
                self.outlined(stem, key, &all, |_| {
                    unreachable!("the other branch defined it")
                });
                self.effect("omp.terminator", &[], &[]);
            });
        };
        self.either(
            !self.both(worthwhile, || omp("omp_get_max_threads").gt(1)),
            alone,
            forked,
        );
    }

    /// Waits for the rest of a [`team`](Self::team) of `threads`.
    pub fn barrier(&'a self, threads: V<'a>) {
        self.when(threads.gt(1), || self.effect("omp.barrier", &[], &[]));
    }
}
