//! Profiles to and from JSON.

use crate::{FORMAT, Profile, VERSION};
use serde::Deserialize;
use std::fmt;

/// Why some bytes are not a profile that this version can read.
#[derive(Debug)]
pub enum FormatError {
    Truncated,
    Foreign,
    Newer(u32),
    Damaged(serde_json::Error),
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the profile is truncated"),
            Self::Foreign => write!(
                f,
                "not a compass profile; COMPASS_PROFILE=FILE makes a program write one"
            ),
            Self::Newer(version) => write!(
                f,
                "the profile has version {version} and this compass reads version {VERSION}; use a newer compass"
            ),
            Self::Damaged(error) => write!(f, "the profile is damaged: {error}"),
        }
    }
}

impl std::error::Error for FormatError {}

/// The fields that every version has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Header {
    fn check(&self) -> Result<(), FormatError> {
        if self.format != FORMAT {
            Err(FormatError::Foreign)
        } else if self.version > VERSION {
            Err(FormatError::Newer(self.version))
        } else {
            Ok(())
        }
    }
}

impl Profile {
    pub fn from_json(bytes: &[u8]) -> Result<Profile, FormatError> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match serde_json::from_slice::<Profile>(bytes) {
            Ok(profile) => {
                let header = Header {
                    format: profile.format.clone(),
                    version: profile.version,
                };
                header.check().map(|()| profile)
            }
            Err(error) => Err(diagnose(bytes, error)),
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("every key of a profile is a string");
        bytes.push(b'\n');
        bytes
    }
}

fn diagnose(bytes: &[u8], error: serde_json::Error) -> FormatError {
    match serde_json::from_slice::<Header>(bytes) {
        Ok(header) => header.check().err().unwrap_or(FormatError::Damaged(error)),
        Err(cause) if cause.is_eof() => FormatError::Truncated,
        Err(_) if String::from_utf8_lossy(bytes).contains(&format!("\"{FORMAT}\"")) => {
            FormatError::Damaged(error)
        }
        Err(_) => FormatError::Foreign,
    }
}
