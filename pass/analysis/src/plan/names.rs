//! The words that remarks use for values.

use crate::host::Host;
use crate::memory::object;
use crate::model::*;
use compass_verdict::{Note, Position};

#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub g: &'a Graph,
    pub host: &'a dyn Host,
}

impl Names<'_> {
    pub fn position(self, value: Value) -> Option<Position> {
        self.host.position(self.g[value].origin?)
    }

    pub fn note(self, text: String, value: Value) -> Note {
        Note {
            text,
            at: self.position(value),
        }
    }

    pub fn own(self, value: Value) -> Option<String> {
        self.host.name(self.g[value].origin?)
    }

    /// A scalar.
    pub fn value(self, value: Value) -> String {
        self.own(value)
            .map_or("a value".into(), |name| format!("`{name}`"))
    }

    /// The array that an instruction accesses.
    pub fn array(self, access: Value) -> String {
        let name = self
            .pointer(self.g[access].args[0], 4)
            .map(|name| format!("`{name}`"));
        name.unwrap_or_else(|| match self.position(access) {
            Some(at) => format!("the array at {}:{}", at.line, at.column),
            None => "an array".into(),
        })
    }

    fn pointer(self, address: Value, depth: usize) -> Option<String> {
        let base = object(self.g, address);
        let inst = &self.g[base];
        let deeper = depth.checked_sub(1);
        self.own(base).or_else(|| match inst.op {
            Op::Load { .. } => Some(format!("*{}", self.pointer(inst.args[0], deeper?)?)),
            Op::Phi => self.pointer(inst.args[0], deeper?),
            _ => None,
        })
    }

    /// What an access does, such as "writes `y`".
    pub fn access(self, access: Value) -> Note {
        let verb = if self.g[access].op.is_write() {
            "writes"
        } else {
            "reads"
        };
        self.note(format!("{verb} {}", self.array(access)), access)
    }
}
