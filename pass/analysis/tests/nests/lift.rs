//! Builds a nest's graph, as a compiler would.

use super::{Nest, Term};
use compass_analysis::host::{Host, Touched};
use compass_analysis::model::*;
use compass_analysis::plan::{Decision, Options, decide};
use compass_analysis::prove::Prover;
use compass_verdict::Position;

/// The handle of an access to `y`. That of an access to `index[i + offset]` is the offset.
const Y: Handle = Handle(100);

struct TwoArrays;

impl Host for TwoArrays {
    fn may_write(&self, writer: Handle, access: Touched, _: Option<Handle>) -> bool {
        (writer == Y) == (access.inst == Y)
    }

    fn may_retype(&self, _: Handle, _: Touched, _: Option<Handle>) -> bool {
        false
    }

    fn is_zeroed(&self, _: Handle) -> bool {
        false
    }

    fn allocation(&self, _: Handle) -> Option<(u64, Vec<usize>)> {
        None
    }

    fn field(&self, _: Handle) -> Option<String> {
        None
    }

    fn name(&self, _: Handle) -> Option<String> {
        None
    }

    fn position(&self, _: Handle) -> Option<Position> {
        None
    }
}

struct Lifter {
    g: Graph,
    at: Block,
    /// The variables of the open loops, outermost first.
    variables: Vec<Value>,
    parameter: Value,
    index: Value,
}

impl Lifter {
    fn push(
        &mut self,
        op: Op,
        ty: Ty,
        args: &[Value],
        flags: Flags,
        origin: Option<Handle>,
    ) -> Value {
        let (args, block) = (args.to_vec(), Some(self.at));
        let value = self.g.add_value(Inst {
            op,
            ty,
            args,
            flags,
            block,
            origin,
        });
        self.g[self.at].insts.push(value);
        value
    }

    fn pure(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let exact = matches!(
            op,
            Op::Bin(Bin::Add | Bin::Sub | Bin::Mul | Bin::Shl) | Op::Index(_)
        );
        let flags = if exact {
            Flags::SAFE | Flags::NSW
        } else {
            Flags::SAFE
        };
        self.push(op, ty, args, flags, None)
    }

    fn plus(&mut self, value: Value, step: i64) -> Value {
        let step = self.g.int(Ty::WORD, step);
        self.pure(Op::Bin(Bin::Add), Ty::WORD, &[value, step])
    }

    fn load(&mut self, ty: Ty, place: [Value; 2], scale: i64, origin: Handle) -> Value {
        let address = self.pure(Op::Index(scale), Ty::Ptr, &place);
        self.push(
            Op::Load {
                align: scale as u32,
            },
            ty,
            &[address],
            Flags::empty(),
            Some(origin),
        )
    }

    fn store(&mut self, value: Value, place: [Value; 2], scale: i64, origin: Handle) {
        let address = self.pure(Op::Index(scale), Ty::Ptr, &place);
        self.push(
            Op::Store {
                align: scale as u32,
            },
            Ty::Void,
            &[address, value],
            Flags::empty(),
            Some(origin),
        );
    }

    fn term(&mut self, term: &Term) -> Value {
        match term {
            Term::Int(int) => self.g.int(Ty::WORD, *int),
            Term::I => self.variables[0],
            Term::J => self.variables[1],
            Term::Parameter => self.parameter,
            Term::Index(offset) => {
                let at = self.plus(self.variables[0], *offset);
                self.load(Ty::WORD, [self.index, at], 8, Handle(*offset as usize))
            }
            Term::Bin(bin, left, right) => {
                let args = [self.term(left), self.term(right)];
                self.pure(Op::Bin(*bin), Ty::WORD, &args)
            }
            Term::Narrowed(wide) => {
                let wide = self.term(wide);
                let narrow = self.pure(Op::Cast(Cast::Trunc), Ty::Int(8), &[wide]);
                self.pure(Op::Cast(Cast::Extend(Sign::Signed)), Ty::WORD, &[narrow])
            }
        }
    }

    fn link(&mut self, from: Block, to: Block) {
        self.g[from].succs.push(to);
        self.g[to].preds.push(from);
    }

    /// Goes on in a new block.
    fn advance(&mut self, idom: Block, owner: Option<Loop>) {
        let block = self.g.add_block(BlockData {
            idom: Some(idom),
            depth: self.g[idom].depth + 1,
            rank: self.g.body.len() as u32,
            owner,
            ..BlockData::default()
        });
        self.g.body.push(block);
        self.link(self.at, block);
        self.at = block;
    }

    fn branch_if_less(&mut self, pair: [Value; 2]) {
        let less = self.pure(Op::Cmp(Pred::SLT), Ty::BOOL, &pair);
        self.g[self.at].exit = Exit::Branch(less);
    }

    fn when_less(&mut self, pair: [Value; 2], body: impl FnOnce(&mut Self)) {
        let (fork, owner) = (self.at, self.g[self.at].owner);
        self.branch_if_less(pair);
        self.advance(fork, owner);
        body(self);
        self.advance(fork, owner);
        self.link(fork, self.at);
    }

    /// A rotated loop, behind the test that it runs at all.
    fn each(&mut self, [first, bound]: [Value; 2], body: impl FnOnce(&mut Self)) {
        self.when_less([first, bound], |own| {
            let (preheader, parent) = (own.at, own.g[own.at].owner);
            own.advance(preheader, None);
            let (header, counter) = (own.at, own.g.add_counter(own.at));
            let of = own.g.add_loop(LoopData {
                preheader,
                header,
                latch: header,
                parent,
                children: Vec::new(),
                blocks: Vec::new(),
                counter,
                finite: true,
                opted_out: false,
            });
            own.g[header].owner = Some(of);
            own.g.all_loops.push(of);
            if let Some(parent) = parent {
                own.g[parent].children.push(of);
            }

            let variable = own.push(Op::Phi, Ty::WORD, &[first], Flags::empty(), None);
            own.variables.push(variable);
            body(own);
            own.variables.pop();
            let (next, latch) = (own.plus(variable, 1), own.at);
            own.g[variable].args.push(next);
            own.branch_if_less([next, bound]);
            own.link(latch, header);
            own.g[of].latch = latch;
            own.g[of].blocks = own.g.body[own.g[header].rank as usize..].to_vec();
            own.advance(latch, parent);
        });
    }

    fn statement(&mut self, nest: &Nest, y: Value) {
        let copy = |own: &mut Self| {
            let (read, written) = (own.term(&nest.read), own.term(&nest.written));
            let value = own.load(Ty::Float(8 * nest.bytes as u32), [y, read], 4, Y);
            own.store(value, [y, written], 4, Y);
        };
        match &nest.condition {
            Some(pair) => {
                let pair = pair.each_ref().map(|term| self.term(term));
                self.when_less(pair, copy);
            }
            None => copy(self),
        }
    }
}

/// The graph of a nest, and the decision on the loop that writes `y`.
pub fn plan(nest: &Nest, prover: &Prover) -> (Graph, Decision) {
    let mut g = Graph::default();
    let at = g.add_block(BlockData::default());
    g.body.push(at);
    let [n, parameter, index, y] = [Ty::WORD, Ty::WORD, Ty::Ptr, Ty::Ptr]
        .map(|ty| g.derive(Op::Argument, ty, &[], Flags::empty()));
    let (zero, variables) = (g.int(Ty::WORD, 0), Vec::new());
    let mut lifter = Lifter {
        g,
        at,
        variables,
        parameter,
        index,
    };

    if let Some((value, more)) = &nest.fill {
        let count = lifter.plus(n, *more);
        lifter.each([zero, count], |own| {
            let value = own.term(value);
            own.store(value, [index, own.variables[0]], 8, Handle(0));
        });
    }
    lifter.each([zero, n], |own| match &nest.inner {
        Some(bounds) => {
            let bounds = bounds.each_ref().map(|term| own.term(term));
            own.each(bounds, |own| own.statement(nest, y));
        }
        None => own.statement(nest, y),
    });

    let options = Options {
        threads: true,
        verdicts: false,
        keep_addresses: false,
        has_avx512: false,
    };
    let mut decisions = decide(&mut lifter.g, &TwoArrays, prover, options);
    (lifter.g, decisions.swap_remove(nest.fill.iter().count()))
}
