//! A kernel's text, and compiling it with some transforms.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, bail};

use crate::{
    export::Export,
    header,
    native::{self, Object},
    session::Session,
    signature::Signature,
    transform,
};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../kernels/", $name, ".mlir")))),*] };
}

/// The kernels that have a name, with their texts.
pub const BUILT_IN: [(&str, &str); 6] = built_in!(
    "spmv",
    "spmv-transposed",
    "spmm",
    "spmm-symmetric",
    "sddmm",
    "min-plus"
);

pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads a built-in kernel, a file, or for `-` the standard input.
    pub fn read(name: &str) -> Result<Self> {
        let bytes = match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => text.as_bytes().to_vec(),
            None if name == "-" => {
                let mut bytes = vec![];
                let outcome = io::stdin().read_to_end(&mut bytes);
                outcome.context("cannot read the standard input")?;
                bytes
            }
            None if !name.contains(['.', '/']) && !Path::new(name).exists() => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                bail!("'{name}' is neither a file nor a built-in kernel ({names})")
            }
            None => fs::read(name).with_context(|| format!("cannot read {name}"))?,
        };
        let text = String::from_utf8_lossy(&bytes);
        Ok(Self {
            name: name.into(),
            text: text.trim_start_matches('\u{feff}').into(),
        })
    }

    /// Compiles the kernel after `transforms`, with a C interface.
    pub fn compile(
        &self,
        session: &Session,
        transforms: &str,
        export: &Export,
        cpu: &str,
    ) -> Result<(Object, Signature)> {
        let mut module = session.parse(&self.name, &self.text)?;
        session.transform(&mut module, &transform::parse_all(transforms)?)?;
        let signature = session
            .lower(&mut module, Some(export))?
            .expect("an export has a signature");
        session.finish(&mut module)?;
        Ok((native::compile(session, &module, cpu)?, signature))
    }

    /// Writes `stem.o` and `stem.h`. Their plans always hold a copy of the matrix.
    pub fn emit(&self, session: &Session, transforms: &str, stem: &Path, cpu: &str) -> Result<()> {
        let export = Export {
            name: header::name_of(stem)?,
            jit: false,
        };
        let (mut object, mut signature) = self.compile(session, transforms, &export, cpu)?;
        if signature.layout.format.is_none() {
            (object, signature) = self.compile(session, "format=csr", &export, cpu)?;
        }
        if signature.layout.format.is_none() {
            bail!(
                "{}: the kernel has no compass.for_each over its matrix",
                self.name
            );
        }
        header::write_files(stem, &object, &signature)
    }
}
