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

    /// The arrays of two accesses, told apart by their places if they have one name.
    pub fn arrays(self, accesses: [Value; 2]) -> [String; 2] {
        let names = accesses.map(|access| self.array(access));
        if names[0] != names[1] || !names[0].starts_with('`') {
            return names;
        }
        accesses.map(|access| match self.position(access) {
            Some(at) => format!("{} at {}:{}", names[0], at.line, at.column),
            None => names[0].clone(),
        })
    }

    fn pointer(self, address: Value, depth: usize) -> Option<String> {
        let base = object(self.g, address);
        let inst = &self.g[base];
        let deeper = depth.checked_sub(1);
        self.own(base).or_else(|| match inst.op {
            Op::Load { .. } => {
                // A descriptor, a container or a record's first field goes by its holder's name.
                let (place, holder) = (inst.args[0], self.pointer(inst.args[0], deeper?));
                let is_element = matches!(self.g[place].op, Op::Index(scale) if scale > 1);
                let field = self.g[place]
                    .origin
                    .and_then(|place| self.host.field(place));
                match (holder, field) {
                    (Some(holder), Some(field)) if holder != "this" => {
                        Some(format!("{holder}.{field}"))
                    }
                    (Some(holder), None) if is_element => Some(format!("{holder}[]")),
                    (holder, field) => field.or(holder),
                }
            }
            Op::Phi => inst.args.iter().find_map(|&arg| self.pointer(arg, deeper?)),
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
