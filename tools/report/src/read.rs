//! Profiles from files.

use crate::Error;
use compass_profile::Profile;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MOST_BYTES: u64 = 1 << 30;

pub fn read_profile(path: &Path) -> Result<Profile, Error> {
    let cannot_read = |error| Error::Read(path.into(), error);
    let file = File::open(path).map_err(cannot_read)?;
    let size = file.metadata().map_err(cannot_read)?.len();
    let mut bytes = Vec::new();
    if size <= MOST_BYTES {
        let mut limited = file.take(MOST_BYTES + 1);
        limited.read_to_end(&mut bytes).map_err(cannot_read)?;
    }
    // A pipe has no size until it is read.
    if size.max(bytes.len() as u64) > MOST_BYTES {
        return Err(Error::TooLarge(path.into()));
    }
    Profile::from_json(&bytes).map_err(|error| Error::Format(path.into(), error))
}

/// The profiles of different processes, in the order of their ranks.
pub fn read_profiles(paths: &[PathBuf]) -> Result<Vec<Profile>, Error> {
    let mut seen = HashMap::new();
    let mut profiles = Vec::new();
    for path in paths {
        let profile = read_profile(path)?;
        if let Some(first) = seen.insert((profile.pid, profile.start_ns, profile.rank), path) {
            return Err(Error::Repeated(first.clone(), path.clone()));
        }
        profiles.push(profile);
    }
    profiles.sort_by_key(|profile| (profile.rank, profile.pid));
    Ok(profiles)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    /// Later versions may add fields, and nothing else.
    fn assert_kept(stored: &Value, read: &Value, at: &str) {
        match (stored, read) {
            (Value::Object(fields), Value::Object(found)) => {
                for (name, field) in fields {
                    let at = format!("{at}.{name}");
                    let found = found.get(name).unwrap_or_else(|| panic!("{at} is lost"));
                    assert_kept(field, found, &at);
                }
            }
            (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
                (items.iter().zip(found)).for_each(|(item, found)| assert_kept(item, found, at));
            }
            _ => assert_eq!(stored, read, "{at}"),
        }
    }

    #[test]
    fn a_profile_of_version_1_keeps_every_field() {
        let path = Path::new("../../test/report/Inputs/version-1.json");
        let stored = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let read = serde_json::to_value(read_profile(path).unwrap()).unwrap();
        assert_kept(&stored, &read, "");
    }
}
