//! The objects that the dynamic loader has mapped.
//!
//! Walking them does not take the lock that constructors run under. [`Library::find`] does.

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::ptr::NonNull;

struct Object<'a> {
    /// Empty for the executable.
    path: &'a CStr,
    base: usize,
    segments: &'a [libc::Elf64_Phdr],
}

impl Object<'_> {
    fn segments(&self, kind: u32) -> impl Iterator<Item = &libc::Elf64_Phdr> {
        self.segments
            .iter()
            .filter(move |segment| segment.p_type == kind)
    }
}

/// The first answer that `visit` gives.
fn find_object<T>(mut visit: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    type Visitor<'a> = &'a mut dyn FnMut(&Object) -> bool;
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a mapped object, and hands back the visitor from below.
        unsafe {
            let info = &*info;
            let object = Object {
                path: CStr::from_ptr(info.dlpi_name),
                base: info.dlpi_addr as usize,
                segments: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
            };
            (*visitor.cast::<Visitor>())(&object).into()
        }
    }
    let mut answer = None;
    let mut visitor: Visitor = &mut |object| {
        answer = visit(object);
        answer.is_some()
    };
    // SAFETY: the visitor outlives the walk.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visitor).cast()) };
    answer
}

/// The first answer that `visit` gives for the contents, in place, of a note of this owner and
/// type.
pub fn find_note<T>(
    owner: &[u8],
    kind: u32,
    mut visit: impl FnMut(&[u8]) -> Option<T>,
) -> Option<T> {
    find_object(|object| {
        object.segments(libc::PT_NOTE).find_map(|segment| {
            let start = object.base.wrapping_add(segment.p_vaddr as usize) as *const u8;
            // SAFETY: a loaded object's notes are mapped.
            let mut notes = unsafe { std::slice::from_raw_parts(start, segment.p_memsz as usize) };
            let alignment = segment.p_align.max(4) as usize;
            loop {
                let word =
                    |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?) as usize);
                let name = 12..12 + word(0)?;
                let contents = name.end.next_multiple_of(alignment);
                let end = contents + word(4)?;
                if word(8)? == kind as usize
                    && notes.get(name)? == owner
                    && let Some(answer) = visit(notes.get(contents..end)?)
                {
                    return Some(answer);
                }
                notes = notes.get(end.next_multiple_of(alignment)..)?;
            }
        })
    })
}

/// An address as an ELF file has it.
pub struct Place {
    pub is_executable: bool,
    /// The path of a library, as it was loaded.
    pub path: PathBuf,
    pub offset: usize,
}

pub fn locate(address: usize) -> Option<Place> {
    find_object(|object| {
        let offset = address.wrapping_sub(object.base);
        let mut loaded = object.segments(libc::PT_LOAD);
        loaded
            .any(|segment| (offset as u64).wrapping_sub(segment.p_vaddr) < segment.p_memsz)
            .then(|| Place {
                is_executable: object.path.is_empty(),
                path: OsStr::from_bytes(object.path.to_bytes()).into(),
                offset,
            })
    })
}

/// Makes `dlclose` leave the object at `address` mapped.
pub fn keep_loaded(address: usize) {
    if let Some(path) = locate(address)
        .filter(|place| !place.is_executable)
        .and_then(|place| CString::new(place.path.into_os_string().into_vec()).ok())
    {
        // SAFETY: loads nothing new.
        unsafe {
            libc::dlopen(
                path.as_ptr(),
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            )
        };
    }
}

/// The size of all thread-local data, which the C library takes out of a new thread's stack.
pub fn thread_local_bytes() -> usize {
    let mut bytes = 0;
    find_object(|object| {
        bytes += object
            .segments(libc::PT_TLS)
            .map(|segment| segment.p_memsz as usize)
            .sum::<usize>();
        None::<()>
    });
    bytes
}

/// A shared library that stays loaded.
pub struct Library(NonNull<c_void>);

impl Library {
    /// A library that is already loaded as `NAME.so…`, or as `NAME-HASH.so…` from a Python wheel.
    pub fn find(names: &[&str]) -> Option<Self> {
        let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let path: CString = find_object(|object| {
            let file = object.path.to_bytes().rsplit(|&byte| byte == b'/').next()?;
            let stem = str::from_utf8(file).ok()?.split_once(".so")?.0;
            let (name, hash) = stem.split_once('-').unwrap_or((stem, ""));
            (names.contains(&name) && is_hash(hash)).then(|| object.path.into())
        })?;
        // SAFETY: loads nothing new.
        NonNull::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
            .map(Self)
    }

    /// # Safety
    /// `F` is the type of a pointer to the function.
    pub unsafe fn function<F>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is open, and the caller vouches for the type.
        unsafe {
            NonNull::new(libc::dlsym(self.0.as_ptr(), name.as_ptr()))
                .map(|address| std::mem::transmute_copy(&address))
        }
    }
}
