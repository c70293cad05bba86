//! The start of a recording, and the file at its end.
//!
//! Each copy of the runtime writes when it is unloaded, and adds to what the same process has
//! written before. So the file is whole however many libraries came and went.

use super::store::Store;
use super::{ENABLED, calls};
use crate::sys::os;
use crate::team::Allowance;
use crate::{process, settings};
use compass_profile::{FORMAT, Phase, Phases, Profile, Timing, VERSION};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

/// The topic of the complaint about the file; the settings have the low numbers.
const UNWRITABLE: u32 = 31;

pub(crate) fn start() {
    if Store::current().is_none() {
        Store::open();
        ENABLED.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn restart_in_child() {
    if super::enabled() {
        Store::open();
        calls::forget();
    }
}

pub(crate) fn finish() {
    let (Some(store), Some(pattern)) = (Store::current(), &settings::get().profile) else {
        return;
    };
    ENABLED.store(false, Ordering::Relaxed);
    let path = expand(pattern, std::process::id());
    // Without `%p` the file is the parent's.
    if store.is_child && path == *pattern {
        return;
    }
    if let Err(error) = save(collect(store), &path)
        && process::is_first_complaint(UNWRITABLE)
    {
        os::complain(&format!(
            "cannot write the profile {}: {error}",
            path.display()
        ));
    }
}

/// Replaces each `%p`.
fn expand(pattern: &Path, pid: u32) -> PathBuf {
    let mut path = Vec::new();
    for &byte in pattern.as_os_str().as_bytes() {
        if byte == b'p' && path.pop_if(|last| *last == b'%').is_some() {
            path.extend(pid.to_string().bytes());
        } else {
            path.push(byte);
        }
    }
    OsString::from_vec(path).into()
}

fn collect(store: &Store) -> Profile {
    let wall_ns = os::now() - store.start_ns;
    let clock = Clock {
        nanoseconds: wall_ns,
        ticks: os::ticks().saturating_sub(store.start_ticks).max(1),
    };
    let allowance = Allowance::read();
    let mut profile = Profile {
        format: FORMAT.into(),
        version: VERSION,
        program: std::env::current_exe()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        pid: std::process::id(),
        born: birth().unwrap_or(0),
        rank: settings::rank(),
        threads: allowance.threads.min(allowance.cores) as u32,
        cores: allowance.cores as u32,
        start_ns: store.start_ns,
        wall_ns,
        ..Profile::default()
    };
    for table in store.drain() {
        profile.loops.extend(table.loops);
        profile.regions.extend(table.regions.into_values());
    }
    for record in &mut profile.loops {
        clock.convert_phases(&mut record.phases);
        record
            .bodies
            .values_mut()
            .for_each(|body| clock.convert(&mut body.executor_ns));
    }
    let loops = profile.loops.iter_mut().map(|record| &mut record.time);
    for timing in loops.chain(profile.regions.iter_mut().map(|region| &mut region.time)) {
        clock.convert_timing(timing);
        profile.threads = profile.threads.max(timing.threads.len() as u32);
    }
    profile
}

/// The `starttime` field of `/proc/self/stat`.
fn birth() -> Option<u64> {
    let stat = std::fs::read("/proc/self/stat").ok()?;
    String::from_utf8_lossy(&stat)
        .rsplit_once(") ")?
        .1
        .split(' ')
        .nth(19)?
        .parse()
        .ok()
}

/// The length of the recording in both units.
struct Clock {
    nanoseconds: u64,
    ticks: u64,
}

impl Clock {
    fn convert(&self, time: &mut u64) {
        *time = (u128::from(*time) * u128::from(self.nanoseconds) / u128::from(self.ticks)) as u64;
    }

    fn convert_phases(&self, phases: &mut Phases) {
        Phase::ALL
            .into_iter()
            .for_each(|phase| self.convert(phases.of(phase)));
    }

    fn convert_timing(&self, timing: &mut Timing) {
        for time in [
            &mut timing.wall_ns,
            &mut timing.engaged_ns,
            &mut timing.nested_ns,
        ] {
            self.convert(time);
        }
        for thread in &mut timing.threads {
            self.convert_phases(&mut thread.work);
            for time in [
                &mut thread.synchronisation_ns,
                &mut thread.imbalance_ns,
                &mut thread.limited_ns,
                &mut thread.management_ns,
            ] {
                self.convert(time);
            }
        }
    }
}

/// Whether `path` is a device, a pipe or an open descriptor, which a rename must not replace.
fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    descriptors.iter().any(|prefix| path.starts_with(prefix))
        || path.metadata().is_ok_and(|target| !target.is_file())
}

fn save(mut profile: Profile, path: &Path) -> io::Result<()> {
    if is_stream(path) {
        profile.coalesce();
        return File::options()
            .append(true)
            .open(path)?
            .write_all(&profile.to_json());
    }
    // A link stays a link.
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
    let earlier = std::fs::read(path)
        .ok()
        .and_then(|bytes| Profile::from_json(&bytes).ok());
    if let Some(earlier) = earlier.filter(|earlier| {
        (earlier.pid, earlier.born) == (profile.pid, profile.born) && profile.born != 0
    }) {
        let end = profile.start_ns + profile.wall_ns;
        profile.start_ns = profile.start_ns.min(earlier.start_ns);
        profile.wall_ns = end - profile.start_ns;
        profile.threads = profile.threads.max(earlier.threads);
        profile.loops.extend(earlier.loops);
        profile.regions.extend(earlier.regions);
    }
    profile.coalesce();
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.{}.tmp", profile.pid, profile.start_ns));
    let mut file = File::create_new(&draft)?;
    file.write_all(&profile.to_json())
        .and_then(|()| std::fs::rename(&draft, path))
        .inspect_err(|_| {
            let _ = std::fs::remove_file(&draft);
        })
}
