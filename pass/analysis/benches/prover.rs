//! `cargo bench -p compass-analysis --features bench`

#[allow(dead_code)]
#[path = "../tests/nests/mod.rs"]
mod nests;

use compass_analysis::model::Bin;
use compass_analysis::prove::{Engine, Prover};
use criterion::{Criterion, criterion_group, criterion_main};
use nests::{Nest, Random, Term};

fn update(at: Term) -> Nest {
    Nest {
        fill: None,
        inner: None,
        condition: None,
        written: at.clone(),
        read: at,
        bytes: 4,
    }
}

fn planning(criterion: &mut Criterion) {
    let engine = Engine::default();
    let prover = Prover::new(&engine);
    let spaced = Term::Bin(Bin::Mul, Term::I.into(), Term::Int(3).into());
    let rows = Some([Term::Index(0), Term::Index(1)]);
    let cases = [
        ("affine", vec![update(Term::I)]),
        ("scatter", vec![update(Term::Index(0))]),
        (
            "scatter after its fill",
            vec![Nest {
                fill: Some((spaced, 0)),
                ..update(Term::Index(0))
            }],
        ),
        (
            "rows",
            vec![Nest {
                inner: rows,
                ..update(Term::J)
            }],
        ),
        (
            "20 random nests",
            (0..20).map(|seed| Nest::new(&mut Random(seed))).collect(),
        ),
    ];
    for (name, all) in cases {
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| Vec::from_iter(all.iter().map(|nest| nests::plan(nest, &prover))))
        });
    }
}

criterion_group!(benches, planning);
criterion_main!(benches);
