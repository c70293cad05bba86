//! The C header of an exported kernel, and writing it beside the object.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, ensure};

use crate::{
    native::Object,
    signature::{Length, Parameter, Signature, c_type},
};

/// The prefix of the C names for output files at `stem`: its last component.
pub fn name_of(stem: &Path) -> Result<String> {
    let name = stem
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    ensure!(
        name.chars().all(in_word) && name.starts_with(|first: char| !first.is_ascii_digit()),
        "--emit: '{name}' is not a C identifier; the name starts the C functions' names"
    );
    let folder = stem
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    match folder.filter(|folder| !folder.is_dir()) {
        Some(folder) => Err(anyhow!("--emit: there is no folder {}", folder.display())),
        None => Ok(name),
    }
}

/// Writes `stem.o` and `stem.h`.
pub fn write_files(stem: &Path, object: &Object, signature: &Signature) -> Result<()> {
    let header = header(&name_of(stem)?, signature, &object.cpu);
    for (extension, bytes) in [("o", &object.bytes[..]), ("h", header.as_bytes())] {
        let path = stem.with_extension(extension);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Inputs are called x, outputs y and scalars s, with numbers where there are several.
fn names(parameters: &[Parameter]) -> Vec<String> {
    let letter = |parameter: &Parameter| match (parameter.length, parameter.written) {
        (None, _) => 's',
        (_, false) => 'x',
        (_, true) => 'y',
    };
    let name = |(at, parameter): (usize, &Parameter)| {
        let alike = |among: &[Parameter]| {
            among
                .iter()
                .filter(|other| letter(other) == letter(parameter))
                .count()
        };
        match alike(parameters) {
            1 => letter(parameter).to_string(),
            _ => format!("{}{}", letter(parameter), alike(&parameters[..=at])),
        }
    };
    parameters.iter().enumerate().map(name).collect()
}

fn header(name: &str, signature: &Signature, cpu: &str) -> String {
    let (mut declared, mut shapes) = (String::new(), String::new());
    for (parameter, word) in signature
        .parameters
        .iter()
        .zip(names(&signature.parameters))
    {
        let ty = c_type(&parameter.element).expect("the signature was checked");
        let Some(length) = parameter.length else {
            declared += &format!(", {ty} {word}");
            continue;
        };
        declared += &format!(
            ", {}{ty} *{word}",
            if parameter.written { "" } else { "const " }
        );
        let length = match length {
            Length::Rows => "rows".into(),
            Length::Columns => "cols".into(),
            Length::Extent => "max(rows, cols)".into(),
            Length::Entries => "ptr[rows]".into(),
            Length::Fixed(size) => size.to_string(),
        };
        let trailing: String = parameter
            .trailing
            .iter()
            .map(|size| format!("[{size}]"))
            .collect();
        shapes += &format!(" {word}[{length}]{trailing}");
    }
    let value = c_type(&signature.layout.element_type()).expect("f32 or f64");
    let substitutions = [
        ("@LAYOUT@", &*signature.layout.to_string()),
        ("@CPU@", cpu),
        ("@VALUE@", value),
        ("@PARAMETERS@", &declared),
        ("@SHAPES@", &shapes),
        ("@NAME@", name),
    ];
    substitutions.iter().fold(
        include_str!("header.h.in").into(),
        |text: String, (from, to)| text.replace(from, to),
    )
}
