//! The source lines of OpenMP constructs, which a profile knows only by address.

use crate::run::Place;
use compass_profile::{Address, Profile};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};

/// Keeps a command line well below the system's limit.
const ADDRESSES_A_CALL: usize = 4096;

/// The place of each address in the profiles. One with no debug information is named as it is.
pub fn places(profiles: &[Profile]) -> BTreeMap<&Address, Place> {
    let regions = profiles.iter().flat_map(|profile| &profile.regions);
    let addresses: BTreeSet<_> = regions
        .flat_map(|region| region.within.iter().chain([&region.at]))
        .collect();
    let addresses = Vec::from_iter(addresses);
    let batches = addresses
        .chunk_by(|a, b| a.module == b.module)
        .flat_map(|module| module.chunks(ADDRESSES_A_CALL));
    let mut places = BTreeMap::new();
    for batch in batches {
        let answer = addr2line(batch).unwrap_or_default();
        let mut lines = answer.lines();
        places.extend(
            batch
                .iter()
                .map(|&address| (address, place(address, lines.next(), lines.next()))),
        );
    }
    places
}

/// Two lines for each address of one module: the function, then `file:line`.
fn addr2line(addresses: &[&Address]) -> Option<String> {
    let module = Some(Path::new(&addresses[0].module)).filter(|module| module.is_file())?;
    // The call is just before the address that it returns to.
    let calls = addresses
        .iter()
        .map(|address| format!("{:#x}", address.offset.saturating_sub(1)));
    let mut command = Command::new("addr2line");
    command
        .args(["--functions", "--demangle", "--exe"])
        .arg(module)
        .args(calls);
    let output = command.stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

fn place(address: &Address, function: Option<&str>, position: Option<&str>) -> Place {
    let source = position.and_then(|position| {
        let (file, line) = position.rsplit_once(':')?;
        let line = line
            .split(' ')
            .next()?
            .parse()
            .ok()
            .filter(|&line| line > 0)?;
        Some((file.into(), line))
    });
    let module = Path::new(&address.module)
        .file_name()
        .unwrap_or("unknown".as_ref());
    let (file, line) =
        source.unwrap_or_else(|| (format!("{}+{:#x}", module.display(), address.offset), 0));
    // clang names the body of a region in `f` `f.omp_outlined`.
    let function = function
        .filter(|&name| name != "??")
        .and_then(|name| name.split(".omp_outlined").next());
    Place {
        file,
        line,
        column: 0,
        function: function
            .unwrap_or_default()
            .trim_end_matches(" [clone ")
            .into(),
    }
}
