//! Clocks, futexes, threads and processor sets.

use std::ffi::{OsString, c_int, c_void};
use std::io::Write;
use std::mem::zeroed;
use std::ptr::{NonNull, null, null_mut};
use std::sync::atomic::AtomicU32;

pub const MICROSECOND: u64 = 1_000;
pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000_000_000;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}
const PTHREAD_CANCEL_DISABLE: c_int = 1;

#[inline]
pub fn errno() -> c_int {
    // SAFETY: the location is valid while the thread lives.
    unsafe { *libc::__errno_location() }
}

#[inline]
pub fn set_errno(value: c_int) {
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = value }
}

/// While it lives, system calls leave no trace: they are not cancellation points, and `errno` is
/// put back afterwards.
pub struct Undisturbed {
    errno: c_int,
    cancel_state: c_int,
}

impl Undisturbed {
    #[expect(clippy::new_without_default, reason = "making one has an effect")]
    pub fn new() -> Self {
        let mut cancel_state = 0;
        // SAFETY: writes to a local.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut cancel_state) };
        Self {
            errno: errno(),
            cancel_state,
        }
    }
}

impl Drop for Undisturbed {
    fn drop(&mut self) {
        // SAFETY: restores a state that the C library gave.
        unsafe { pthread_setcancelstate(self.cancel_state, &mut self.cancel_state) };
        set_errno(self.errno);
    }
}

/// Writes one line to standard error, in one piece.
pub fn complain(message: &str) {
    let _undisturbed = Undisturbed::new();
    let _ = std::io::stderr().write_all(format!("compass: {message}\n").as_bytes());
}

/// A variable of the environment, unless the program runs with more rights than its user.
pub fn trusted_variable(name: &str) -> Option<OsString> {
    // SAFETY: has no preconditions.
    std::env::var_os(name).filter(|_| unsafe { libc::getauxval(libc::AT_SECURE) } == 0)
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: writes to a local.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * SECOND + time.tv_nsec as u64
}

/// Nanoseconds on the monotonic clock.
#[inline]
pub fn now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

/// [`now`] as of the last timer interrupt, which is much cheaper.
#[inline]
pub fn coarse_now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC_COARSE)
}

/// The processor's time-stamp counter.
#[inline]
pub fn ticks() -> u64 {
    // SAFETY: every x86-64 processor has it.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// Nanoseconds of processor time that the process has used.
pub fn process_time() -> u64 {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The nanoseconds in the unit of `/proc/stat`.
pub fn proc_tick() -> u64 {
    // SAFETY: has no preconditions.
    SECOND / unsafe { libc::sysconf(libc::_SC_CLK_TCK) }.max(1) as u64
}

/// Sleeps while `word` is `value`, for at most `nanoseconds`, and perhaps for less.
pub fn sleep_while(word: &AtomicU32, value: u32, nanoseconds: u64) {
    let timeout = libc::timespec {
        tv_sec: (nanoseconds / SECOND) as _,
        tv_nsec: (nanoseconds % SECOND) as _,
    };
    futex(word, libc::FUTEX_WAIT, value, &timeout);
}

/// Wakes a thread in [`sleep_while`].
pub fn wake(word: &AtomicU32) {
    futex(word, libc::FUTEX_WAKE, 1, null());
}

fn futex(word: &AtomicU32, operation: c_int, value: u32, timeout: *const libc::timespec) {
    let saved = errno();
    // SAFETY: the kernel only reads the word and the timeout.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            operation | libc::FUTEX_PRIVATE_FLAG,
            value,
            timeout,
        )
    };
    set_errno(saved);
}

/// Memory that is never freed.
pub fn zeroed_pages(bytes: usize) -> Option<NonNull<c_void>> {
    let (access, kind) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: a new mapping touches nothing else.
    let pages = unsafe { libc::mmap(null_mut(), bytes, access, kind, -1, 0) };
    NonNull::new(pages).filter(|_| pages != libc::MAP_FAILED)
}

/// The limit on the main thread's stack, in bytes; `usize::MAX` if it has none.
pub fn stack_limit() -> usize {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: writes to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    limit.rlim_cur as usize
}

/// A number that no other living thread has. It is never 0.
#[inline]
pub fn thread_id() -> usize {
    // SAFETY: has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// Nanoseconds of processor time that the calling thread has used.
pub fn thread_time() -> u64 {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// A thread that has not been joined. It has none of the thread-local destructors of
/// `std::thread`, whose registration waits for the loader's lock.
#[repr(C)]
pub struct Thread(libc::pthread_t);

impl Thread {
    /// Starts a thread that takes no signals but those of its own faults.
    pub fn spawn<T: Sync>(
        stack_bytes: usize,
        main: extern "C" fn(&'static T) -> usize,
        argument: &'static T,
    ) -> Option<Self> {
        type Main = extern "C" fn(*mut c_void) -> *mut c_void;
        // SAFETY: each structure is initialised before use. A reference and a `usize` are passed
        // as pointers are.
        unsafe {
            let (mut blocked, mut before, mut attributes, mut thread) =
                (zeroed(), zeroed(), zeroed(), 0);
            libc::sigfillset(&mut blocked);
            for fault in [
                libc::SIGSEGV,
                libc::SIGBUS,
                libc::SIGFPE,
                libc::SIGILL,
                libc::SIGTRAP,
                libc::SIGSYS,
            ] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(&mut attributes, stack_bytes);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            let main = std::mem::transmute::<extern "C" fn(&'static T) -> usize, Main>(main);
            let error = libc::pthread_create(
                &mut thread,
                &attributes,
                main,
                std::ptr::from_ref(argument).cast_mut().cast(),
            );
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
            libc::pthread_attr_destroy(&mut attributes);
            (error == 0).then_some(Self(thread))
        }
    }

    /// Its [`thread_id`].
    pub fn id(&self) -> usize {
        self.0 as usize
    }

    /// Nanoseconds of processor time that it has used; 0 once it has ended.
    pub fn time(&self) -> u64 {
        let mut clock = 0;
        // SAFETY: the thread has not been joined.
        match unsafe { libc::pthread_getcpuclockid(self.0, &mut clock) } {
            0 => read_clock(clock),
            _ => 0,
        }
    }

    pub fn join(self) {
        // The last thread of a process runs its exit handlers, and so may come to join itself.
        if self.id() != thread_id() {
            // SAFETY: the thread has not been joined.
            unsafe { libc::pthread_join(self.0, null_mut()) };
        }
    }
}

/// Names the calling thread for debuggers and `top`.
pub fn name_thread(name: &std::ffi::CStr) {
    // SAFETY: the kernel copies at most 16 bytes of the string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// A set of processors, as large as Linux allows.
#[derive(Clone, PartialEq, Eq)]
#[repr(C)]
pub struct Processors([u64; 128]);

impl Processors {
    /// Those that the calling thread may run on.
    pub fn allowed() -> Self {
        Self::of(0)
    }

    /// Those that the parent process may run on.
    pub fn of_parent() -> Self {
        Self::of(std::os::unix::process::parent_id() as libc::pid_t)
    }

    fn of(task: libc::pid_t) -> Self {
        let mut set = Self([0; 128]);
        // SAFETY: the size is that of the buffer.
        unsafe { libc::sched_getaffinity(task, size_of::<Self>(), set.0.as_mut_ptr().cast()) };
        set
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn contains(&self, processor: usize) -> bool {
        self.0
            .get(processor / 64)
            .is_some_and(|word| word >> (processor % 64) & 1 == 1)
    }
}

/// Whether the program was linked with ThreadSanitizer.
pub fn has_thread_sanitizer() -> bool {
    let address: usize;
    // SAFETY: loads the address of a weak symbol, which is 0 if nothing defines it.
    unsafe {
        std::arch::asm!(
            ".weak __tsan_init",
            "mov {}, qword ptr [rip + __tsan_init@GOTPCREL]",
            out(reg) address,
            options(nostack, preserves_flags, pure, readonly),
        );
    }
    address != 0
}

/// The lowest address of the calling thread's stack, unless that is the main thread's, which grows.
pub fn stack_floor() -> Option<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut floor, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only after the C library has filled them.
    unsafe {
        if libc::gettid() == libc::getpid()
            || libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0
        {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut floor, &raw mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(floor.addr())
}
