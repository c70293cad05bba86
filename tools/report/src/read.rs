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
    // A pipe has no size.
    if size > MOST_BYTES
        || file
            .take(MOST_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(cannot_read)? as u64
            > MOST_BYTES
    {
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
