//! The OpenMP runtimes that the program itself uses.
//!
//! Nothing here starts a runtime, or makes a thread known to one: libomp would then read the
//! environment early, and reset that thread's affinity.

use super::loader::Library;
use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

type Query = extern "C" fn() -> c_int;

/// The calls that every OpenMP runtime has.
struct Standard {
    level: Query,
    max_threads: Query,
}

impl Standard {
    fn of(library: &Library) -> Option<Self> {
        // SAFETY: the types are those of the OpenMP specification.
        unsafe {
            Some(Self {
                level: library.function(c"omp_get_level")?,
                max_threads: library.function(c"omp_get_max_threads")?,
            })
        }
    }
}

/// libomp's `ident_t`.
#[repr(C)]
struct Location([i32; 4], *const c_char);
// SAFETY: the one location points to a constant.
unsafe impl Sync for Location {}
static LOCATION: Location = Location([0, 2, 0, 0], c";compass;compass;0;0;;".as_ptr());

type Member<'a> = &'a (dyn Fn(usize, usize) + Sync);
type Microtask = extern "C" fn(&i32, &i32, &(&Libomp, Member));

/// LLVM's or Intel's runtime.
pub struct Libomp {
    standard: Standard,
    /// 0 on a thread that libomp does not know.
    task_id: extern "C" fn() -> u64,
    known_threads: extern "C" fn(&Location) -> i32,
    global_thread: extern "C" fn(&Location) -> i32,
    push_threads: extern "C" fn(&Location, i32, i32),
    fork: unsafe extern "C" fn(&Location, i32, Microtask, ...),
    stack_bytes: extern "C" fn() -> usize,
    team_size: Query,
    processors: Query,
}

impl Libomp {
    fn of(library: &Library) -> Option<Self> {
        // SAFETY: the types are those of libomp's `kmp.h` and `omp.h`.
        unsafe {
            Some(Self {
                standard: Standard::of(library)?,
                task_id: library.function(c"__kmpc_get_taskid")?,
                known_threads: library.function(c"__kmpc_global_num_threads")?,
                global_thread: library.function(c"__kmpc_global_thread_num")?,
                push_threads: library.function(c"__kmpc_push_num_threads")?,
                fork: library.function(c"__kmpc_fork_call")?,
                stack_bytes: library.function(c"kmp_get_stacksize_s")?,
                team_size: library.function(c"omp_get_num_threads")?,
                processors: library.function(c"omp_get_num_procs")?,
            })
        }
    }

    /// The size of its workers' stacks.
    pub fn stack_bytes(&self) -> usize {
        (self.stack_bytes)()
    }

    /// The processors that it spreads threads over, though it may have bound this one to fewer.
    pub fn processors(&self) -> usize {
        (self.processors)() as usize
    }

    /// Calls `member(thread, count)` in a parallel region of at most `threads` threads.
    pub fn parallel(&self, threads: usize, member: Member) {
        extern "C" fn microtask(_: &i32, thread: &i32, (libomp, member): &(&Libomp, Member)) {
            member(*thread as usize, (libomp.team_size)() as usize);
        }
        (self.push_threads)(&LOCATION, (self.global_thread)(&LOCATION), threads as i32);
        // SAFETY: the microtask takes the one argument passed, which outlives the region.
        unsafe { (self.fork)(&LOCATION, 1, microtask, &(self, member)) };
    }
}

struct Runtimes {
    libomp: Option<Libomp>,
    libgomp: Option<Standard>,
}

static RUNTIMES: OnceLock<Runtimes> = OnceLock::new();

/// Looks for the runtimes. It takes the loader's lock, so only a constructor may call it.
pub fn find_runtimes() {
    RUNTIMES.get_or_init(|| Runtimes {
        libomp: Library::find(&["libomp", "libiomp5"])
            .as_ref()
            .and_then(Libomp::of),
        libgomp: Library::find(&["libgomp"]).as_ref().and_then(Standard::of),
    });
}

/// libomp, if the calling thread has used it.
#[inline]
fn libomp() -> Option<&'static Libomp> {
    RUNTIMES
        .get()?
        .libomp
        .as_ref()
        .filter(|libomp| (libomp.task_id)() != 0)
}

#[inline]
fn in_use() -> impl Iterator<Item = &'static Standard> {
    let libgomp = RUNTIMES
        .get()
        .and_then(|runtimes| runtimes.libgomp.as_ref());
    libomp()
        .map(|libomp| &libomp.standard)
        .into_iter()
        .chain(libgomp)
}

/// libomp, if the calling thread has used it and it has workers.
#[inline]
pub fn pool() -> Option<&'static Libomp> {
    libomp().filter(|libomp| (libomp.known_threads)(&LOCATION) > 1)
}

/// Whether the calling thread is in a parallel region.
#[inline]
pub fn in_region() -> bool {
    in_use().any(|runtime| (runtime.level)() > 0)
}

/// The size of team that the calling thread has asked its OpenMP runtimes for; 1 inside a region.
#[inline]
pub fn wanted_threads() -> Option<usize> {
    let wanted = |runtime: &Standard| {
        // libomp may finish its own start-up here.
        let errno = super::os::errno();
        let threads = if (runtime.level)() > 0 {
            1
        } else {
            (runtime.max_threads)()
        };
        super::os::set_errno(errno);
        threads.max(1) as usize
    };
    in_use().map(wanted).min()
}
