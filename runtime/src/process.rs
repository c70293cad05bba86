//! What the copies of the runtime in one process share, and what a copy does when it is loaded,
//! forked and unloaded.
//!
//! Each executable and shared library has its own copy, whose symbols may be hidden. So a copy
//! carries an ELF note that leads to its pointer to the [`Registry`], and a new copy reads the
//! notes of the others. The registry belongs to none of them and is never freed. Constructors run
//! one at a time, so two copies cannot race to create it.

use crate::sys::loader;
use crate::sys::os::{self, Undisturbed};
use crate::{profile, settings, sys, team};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

/// The type of the note. Change it with the layout or meaning of anything in [`Registry`]: copies
/// that differ in it keep apart.
const LAYOUT: u32 = 2;

/// All zeroes is its first state.
#[repr(C)]
pub struct Registry {
    pub(crate) frozen: crate::promise::Frozen,
    complaints: AtomicU32,
    /// For each copy that `verify` mode has seen freeze an array, its [`Witnesses`].
    witnesses: [AtomicPtr<()>; 64],
    pub(crate) team: team::Shared,
}

static PUBLISHED: AtomicPtr<Registry> = AtomicPtr::new(std::ptr::null_mut());

std::arch::global_asm!(
    ".pushsection .note.compass, \"a\", @note",
    ".balign 4",
    ".long 8, 4, {layout}",
    ".asciz \"compass\"",
    ".long {published} - .",
    ".popsection",
    ".hidden {published}",
    layout = const LAYOUT,
    published = sym PUBLISHED,
);

/// The registry, unless there was no memory for it.
#[inline]
pub fn registry() -> Option<&'static Registry> {
    // SAFETY: the pointer is null or leads to a registry, which is never freed.
    unsafe { PUBLISHED.load(Ordering::Acquire).as_ref() }.or_else(join)
}

#[cold]
fn join() -> Option<&'static Registry> {
    static JOINED: OnceLock<Option<&'static Registry>> = OnceLock::new();
    *JOINED.get_or_init(|| {
        let _undisturbed = Undisturbed::new();
        let existing = loader::find_note(b"compass\0", LAYOUT, |offset| {
            // SAFETY: this is another copy's note, which holds the distance to its `PUBLISHED`.
            let published = unsafe {
                let offset = offset.as_ptr().cast::<i32>();
                &*offset
                    .byte_offset(offset.read() as isize)
                    .cast::<AtomicPtr<Registry>>()
            };
            std::ptr::NonNull::new(published.load(Ordering::Acquire))
        });
        let registry =
            existing.or_else(|| Some(os::zeroed_pages(size_of::<Registry>())?.cast()))?;
        PUBLISHED.store(registry.as_ptr(), Ordering::Release);
        // SAFETY: all zeroes is a registry. The C library forgets the handler at `dlclose`.
        unsafe {
            libc::pthread_atfork(None, None, Some(forked));
            Some(registry.as_ref())
        }
    })
}

/// What the loader knows of this copy. It is asked at load time, since the child of a fork may
/// find the loader locked by a thread that it does not have.
pub(crate) struct Image {
    is_executable: bool,
    pub thread_local_bytes: usize,
}

pub(crate) fn image() -> &'static Image {
    static IMAGE: OnceLock<Image> = OnceLock::new();
    IMAGE.get_or_init(|| Image {
        is_executable: loader::locate(image as *const () as usize)
            .is_some_and(|place| place.is_executable),
        thread_local_bytes: loader::thread_local_bytes(),
    })
}

/// Whether no copy has yet complained about `topic`, a number below 32.
pub(crate) fn is_first_complaint(topic: u32) -> bool {
    registry().is_none_or(|shared| {
        shared.complaints.fetch_or(1 << topic, Ordering::Relaxed) & (1 << topic) == 0
    })
}

/// Checks a copy's frozen arrays, given an address that is being thawed.
type Witnesses = extern "C" fn(u64);

/// Where the registry has this copy's.
static OFFERED: OnceLock<Option<&AtomicPtr<()>>> = OnceLock::new();

pub(crate) fn offer_witnesses(own: Witnesses) {
    let take = |place: &&AtomicPtr<()>| {
        let order = Ordering::SeqCst;
        place
            .compare_exchange(std::ptr::null_mut(), own as *mut (), order, order)
            .is_ok()
    };
    OFFERED.get_or_init(|| registry()?.witnesses.iter().find(take));
}

pub(crate) fn ask_witnesses(thawed: u64) {
    for place in registry().iter().flat_map(|shared| &shared.witnesses) {
        // SAFETY: a place is null or holds such a function, which is withdrawn before it is
        // unloaded.
        let own = unsafe {
            std::mem::transmute::<*mut (), Option<Witnesses>>(place.load(Ordering::SeqCst))
        };
        own.into_iter().for_each(|testify| testify(thawed));
    }
}

// The priority puts these before the user's constructors and after the user's destructors.
#[used]
#[unsafe(link_section = ".init_array.00090")]
static LOADED: extern "C" fn() = loaded;
#[used]
#[unsafe(link_section = ".fini_array.00090")]
static UNLOADING: extern "C" fn() = unloading;

extern "C" fn loaded() {
    let _undisturbed = Undisturbed::new();
    registry();
    image();
    sys::openmp::find_runtimes();
    if settings::get().profile.is_some() {
        profile::start();
    }
}

extern "C" fn forked() {
    let _undisturbed = Undisturbed::new();
    team::forget_threads();
    profile::restart_in_child();
}

extern "C" fn unloading() {
    let _undisturbed = Undisturbed::new();
    profile::finish();
    if let Some(Some(place)) = OFFERED.get() {
        place.store(std::ptr::null_mut(), Ordering::SeqCst);
    }
    // An executable's code stays mapped until its threads are gone.
    if !image().is_executable {
        team::close();
    }
}
