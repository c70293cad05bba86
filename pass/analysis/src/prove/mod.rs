//! The one prover: linear integer arithmetic, decided by Z3.
//!
//! A query describes one or two iterations of a loop and what ran before them. Every real
//! execution is a model of the description, so what holds in all models holds in the program.
//! Queries have no quantifiers and no products of unknowns, and their work is bounded by a count
//! of steps, never by the clock, so that a build gives the same result every time.

mod arithmetic;
mod dependence;
mod encode;
mod instantiate;
mod range;
mod surroundings;

pub use dependence::{Offer, Proof, Scan};
pub use encode::{Instance, Query, Scope};

use std::cell::OnceCell;
use z3::{Config, Context, Params, Solver};

/// The most steps that Z3 spends on one question.
const STEP_LIMIT: u32 = 60_000;

/// Holds Z3's state, which takes so long to set up that it waits for the first question.
#[derive(Default)]
pub struct Engine(OnceCell<Context>);

pub struct Prover<'c> {
    engine: &'c Engine,
    solver: OnceCell<Solver<'c>>,
}

impl<'c> Prover<'c> {
    pub fn new(engine: &'c Engine) -> Self {
        Prover {
            engine,
            solver: OnceCell::new(),
        }
    }

    fn solver(&self) -> (&'c Context, &Solver<'c>) {
        let context = self.engine.0.get_or_init(|| {
            let mut config = Config::new();
            config.set_model_generation(false);
            Context::new(&config)
        });
        let solver = self.solver.get_or_init(|| {
            let (solver, mut params) = (Solver::new(context), Params::new(context));
            params.set_u32("rlimit", STEP_LIMIT);
            // Plain simplex, with no branching or cutting for integrality: that search can run
            // on without using up steps. Comparisons of integers are still tightened, and what
            // has no rational solution has no integer one.
            params.set_u32("arith.solver", 2);
            params.set_bool("arith.ignore_int", true);
            solver.set_params(&params);
            solver
        });
        (context, solver)
    }
}
