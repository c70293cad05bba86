//! Bounds that a term keeps in every model of its query.
//!
//! They show that most operations cannot wrap, and that most values read the same with and without
//! a sign. The solver is then spared those cases, which are what it spends its time on.

use super::Query;
use z3::DeclKind;
use z3::ast::{Ast, Int};

/// The least and the greatest value.
pub(super) type Range = (i128, i128);

pub(super) fn hull(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

fn sum(a: Range, b: Range) -> Option<Range> {
    Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))
}

fn product(a: Range, b: Range) -> Option<Range> {
    let scaled = |by: i128| {
        let (first, second) = (a.0.checked_mul(by)?, a.1.checked_mul(by)?);
        Some((first.min(second), first.max(second)))
    };
    Some(hull(scaled(b.0)?, scaled(b.1)?))
}

impl<'c> Query<'_, 'c> {
    pub fn number(&self, value: i64) -> Int<'c> {
        Int::from_i64(self.context, value)
    }

    pub(super) fn wide_number(&self, value: i128) -> Int<'c> {
        if let Ok(narrow) = value.try_into() {
            return self.number(narrow);
        }
        let term = Int::from_str(self.context, &value.to_string()).expect("a decimal number");
        self.note(term, (value, value))
    }

    /// Assumes that an unknown lies in the range.
    pub(super) fn confine(&self, term: Int<'c>, range: Range) -> Int<'c> {
        self.assume(&(term.ge(&self.wide_number(range.0)) & term.le(&self.wide_number(range.1))));
        self.note(term, range)
    }

    /// Notes a range that follows from what is assumed.
    pub(super) fn note(&self, term: Int<'c>, range: Range) -> Int<'c> {
        self.ranges.borrow_mut().insert(term.clone(), Some(range));
        term
    }

    pub(super) fn range(&self, term: &Int<'c>) -> Option<Range> {
        if let Some(&known) = self.ranges.borrow().get(term) {
            return known;
        }
        let range = self.work_out(term);
        self.ranges.borrow_mut().insert(term.clone(), range);
        range
    }

    fn work_out(&self, term: &Int<'c>) -> Option<Range> {
        let of = |at: usize| self.range(&term.nth_child(at)?.as_int()?);
        let negated = |at: usize| product(of(at)?, (-1, -1));
        let divisor = || of(1).filter(|&(least, most)| least == most && least > 0);
        match (term.decl().kind(), term.num_children()) {
            (DeclKind::ANUM, _) => term.as_i64().map(|value| (value.into(), value.into())),
            (DeclKind::ADD, 2) => sum(of(0)?, of(1)?),
            (DeclKind::SUB, 2) => sum(of(0)?, negated(1)?),
            (DeclKind::UMINUS, _) => negated(0),
            (DeclKind::MUL, 2) => product(of(0)?, of(1)?),
            (DeclKind::ITE, _) => Some(hull(of(1)?, of(2)?)),
            (DeclKind::MOD, _) => Some((0, divisor()?.0 - 1)),
            (DeclKind::IDIV, _) => {
                let ((least, most), (by, _)) = (of(0)?, divisor()?);
                Some((least.div_euclid(by), most.div_euclid(by)))
            }
            _ => None,
        }
    }
}
