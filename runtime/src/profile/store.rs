//! Where records gather until the program ends. Their times are in ticks until then.
//!
//! Threads record in different tables, so that they do not wait for each other.

use super::Site;
use crate::sys::{loader, os};
use compass_profile::{Address, Construct, Loop, Region, Timing};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

const TABLES: usize = 64;

#[derive(Default)]
pub(super) struct Table {
    pub loops: Vec<Loop>,
    /// A site's address may be another's after `dlclose`, hence the line and column.
    loop_numbers: BTreeMap<(usize, u32, u32), usize>,
    /// By kind, address, and the address of the enclosing region.
    pub regions: BTreeMap<(Construct, usize, Option<usize>), Region>,
}

impl Table {
    /// The index of a site's record in `loops`.
    pub fn loop_number(&mut self, site: &Site) -> usize {
        let key = (std::ptr::from_ref(site).addr(), site.line, site.column);
        *self.loop_numbers.entry(key).or_insert_with(|| {
            self.loops.push(Loop {
                file: site.file().into(),
                line: site.line,
                column: site.column,
                function: site.function().into(),
                ..Loop::default()
            });
            self.loops.len() - 1
        })
    }

    pub fn region(
        &mut self,
        construct: Construct,
        code: usize,
        within: Option<usize>,
    ) -> &mut Region {
        self.regions
            .entry((construct, code, within))
            .or_insert_with(|| Region {
                construct,
                at: address(code),
                within: within.map(address),
                calls: 0,
                time: Timing::default(),
            })
    }
}

fn address(code: usize) -> Address {
    let Some(place) = loader::locate(code) else {
        return Address::default();
    };
    let module = if place.is_executable {
        std::env::current_exe()
    } else {
        std::path::absolute(place.path)
    };
    Address {
        module: module.unwrap_or_default().to_string_lossy().into(),
        offset: place.offset as u64,
    }
}

/// The value of a key, without a copy of the key if it is there.
pub(super) fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, key: &str) -> &'a mut T {
    if !map.contains_key(key) {
        map.insert(key.into(), T::default());
    }
    map.get_mut(key).expect("it was just added")
}

#[derive(Default)]
#[repr(align(128))]
struct Padded(Mutex<Table>);

/// One recording.
pub(super) struct Store {
    pub start_ns: u64,
    pub start_ticks: u64,
    /// Whether the process is a forked child.
    pub is_child: bool,
    /// The recording that a child inherited, kept in reach of leak checkers.
    _inherited: Option<&'static Store>,
    tables: [Padded; TABLES],
}

static STORE: AtomicPtr<Store> = AtomicPtr::new(std::ptr::null_mut());

impl Store {
    pub fn current() -> Option<&'static Store> {
        // SAFETY: a store is never freed.
        unsafe { STORE.load(Ordering::Acquire).as_ref() }
    }

    /// Begins a recording. A child leaves its parent's alone: a lost thread may have it locked.
    pub fn open() {
        let inherited = Self::current();
        let store = Store {
            start_ns: os::now(),
            start_ticks: os::ticks(),
            is_child: inherited.is_some(),
            _inherited: inherited,
            tables: std::array::from_fn(|_| Padded::default()),
        };
        STORE.store(Box::into_raw(Box::new(store)), Ordering::Release);
    }

    /// Empties the tables.
    pub fn drain(&self) -> impl Iterator<Item = Table> {
        // `exit` may have been called from a signal handler, with this thread's table locked.
        let locked = LOCAL.with(|local| local.table.get().filter(|_| local.recording.get()));
        let tables = self
            .tables
            .iter()
            .enumerate()
            .filter(move |(number, _)| Some(*number) != locked);
        tables.map(|(_, table)| {
            std::mem::take(&mut *table.0.lock().unwrap_or_else(PoisonError::into_inner))
        })
    }
}

struct Local {
    table: Cell<Option<usize>>,
    recording: Cell<bool>,
}

thread_local! {
    static LOCAL: Local = const { Local { table: Cell::new(None), recording: Cell::new(false) } };
}

/// Runs `record` on this thread's table, unless a signal handler has interrupted another.
#[inline]
pub(super) fn with_table<T>(record: impl FnOnce(&mut Table) -> T) -> Option<T> {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    let store = Store::current()?;
    LOCAL.with(|local| {
        if local.recording.replace(true) {
            return None;
        }
        let number = local
            .table
            .get()
            .unwrap_or_else(|| THREADS.fetch_add(1, Ordering::Relaxed) % TABLES);
        local.table.set(Some(number));
        let errno = os::errno();
        let result = record(
            &mut store.tables[number]
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
        os::set_errno(errno);
        local.recording.set(false);
        Some(result)
    })
}
