//! LLVM's analyses, and the utilities that need them.

use super::{Bb, Function, Location, Module, Val, c_string};
use llvm_sys::prelude::*;
use rustc_hash::FxHashMap;
use std::ffi::{c_char, c_void};

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Analyses(pub(super) *mut c_void);

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ModuleAnalyses(pub(super) *mut c_void);

pub struct BlockFacts {
    pub block: Bb,
    pub dominator: Option<Bb>,
    /// The header of the innermost loop around it.
    pub header: Option<Bb>,
}

pub struct LoopFacts {
    pub header: Bb,
    /// Its preheader and latch, if it has those, and exits of its own.
    pub simple: Option<(Bb, Bb)>,
    pub parent: Option<Bb>,
    pub start: Option<Location>,
    pub must_progress: bool,
}

/// A function's blocks in reverse post-order, and each loop before those inside it. A function
/// without loops has no blocks either.
#[derive(Default)]
pub struct Structure {
    pub blocks: Vec<BlockFacts>,
    pub loops: Vec<LoopFacts>,
    /// Every cycle is a loop.
    pub reducible: bool,
}

impl Structure {
    /// The terminators that repeat a loop.
    pub fn latches(&self, of: &LoopFacts) -> impl Iterator<Item = Val> {
        let own = self.blocks.iter().filter(|facts| {
            facts.header == Some(of.header) && facts.block.successors().contains(&of.header)
        });
        own.map(|facts| facts.block.terminator())
    }
}

/// As in bridge/queries.inc.
#[repr(C)]
struct RawLoop {
    blocks: [LLVMBasicBlockRef; 4],
    start: LLVMMetadataRef,
    must_progress: bool,
    dedicated_exits: bool,
}

/// As in bridge/queries.inc.
#[repr(C)]
#[derive(Default)]
pub struct Effects {
    pub speculatable: bool,
    pub may_write: bool,
    pub side_effects: bool,
    pub touches_memory: bool,
    /// A call that returns, and touches no memory but `errno`.
    pub only_errno: bool,
    /// A call of a library function that LLVM knows.
    pub library: bool,
    /// A call that the user's vector maths library has a version of.
    pub has_vector_form: bool,
}

impl Structure {
    /// Reverse post-order may put what follows a loop before some of the loop's own blocks. This
    /// moves each loop's blocks up to its header, so that its latch is the last of them.
    fn keep_loops_together(&mut self) {
        let ranks: FxHashMap<_, _> = self
            .blocks
            .iter()
            .map(|facts| facts.block)
            .zip(0u32..)
            .collect();
        let parents: FxHashMap<_, _> = self.loops.iter().map(|of| (of.header, of.parent)).collect();
        self.blocks.sort_by_cached_key(|facts| {
            let around = std::iter::successors(facts.header, |header| parents[header]);
            let mut key: Vec<_> = [facts.block]
                .into_iter()
                .chain(around)
                .map(|own| ranks[&own])
                .collect();
            key.reverse();
            key
        });
    }
}

unsafe extern "C" {
    fn compass_structure(
        analyses: Analyses,
        function: Function,
        sink: *mut c_void,
        on_block: extern "C" fn(*mut c_void, &[LLVMBasicBlockRef; 3]),
        on_loop: extern "C" fn(*mut c_void, &RawLoop),
    ) -> bool;
    fn compass_loop_has(analyses: Analyses, header: Bb, name: *const c_char) -> bool;
    fn compass_loop_number(analyses: Analyses, header: Bb, name: *const c_char) -> i32;
    fn compass_may_write(
        analyses: Analyses,
        writer: Val,
        written: LLVMValueRef,
        access: Val,
        pointer: Val,
        types: bool,
        scopes: bool,
    ) -> bool;
    fn compass_effects(analyses: Analyses, inst: Val, out: &mut Effects);
    fn compass_simplify_loops(analyses: Analyses, function: Function);
    fn compass_changed(analyses: Analyses, function: Function);
    fn compass_tidy(analyses: Analyses, function: Function, loops: bool);
    fn compass_module_changed(analyses: ModuleAnalyses, module: LLVMModuleRef);
}

// SAFETY, for this file: see the module's comment.
impl ModuleAnalyses {
    /// Drops what is known of the module, such as which globals never have their address stored.
    pub fn forget(self, module: Module) {
        unsafe { compass_module_changed(self, module.0) }
    }
}

impl Analyses {
    pub fn structure(self, function: Function) -> Structure {
        extern "C" fn on_block(
            sink: *mut c_void,
            &[block, dominator, header]: &[LLVMBasicBlockRef; 3],
        ) {
            let facts = BlockFacts {
                block: Bb(block),
                dominator: Bb::new(dominator),
                header: Bb::new(header),
            };
            unsafe { (*sink.cast::<Structure>()).blocks.push(facts) }
        }
        extern "C" fn on_loop(sink: *mut c_void, raw: &RawLoop) {
            let [header, preheader, latch, parent] = raw.blocks;
            let simple = Bb::new(preheader)
                .zip(Bb::new(latch))
                .filter(|_| raw.dedicated_exits);
            let facts = LoopFacts {
                header: Bb(header),
                simple,
                parent: Bb::new(parent),
                start: Location::new(raw.start),
                must_progress: raw.must_progress,
            };
            unsafe { (*sink.cast::<Structure>()).loops.push(facts) }
        }
        assert!(function.has_body());
        let mut found = Structure::default();
        found.reducible = unsafe {
            compass_structure(self, function, (&raw mut found).cast(), on_block, on_loop)
        };
        found.keep_loops_together();
        found
    }

    /// Whether a loop of the latest `structure` has the property.
    pub fn loop_has(self, of: &LoopFacts, property: &str) -> bool {
        unsafe { compass_loop_has(self, of.header, c_string(property).as_ptr()) }
    }

    pub fn loop_number(self, of: &LoopFacts, property: &str) -> i32 {
        unsafe { compass_loop_number(self, of.header, c_string(property).as_ptr()) }
    }

    /// Whether an instruction, through the given pointer or else in any way, may change memory at
    /// any offset from an access's pointer. The flags say whether type tags and scopes count.
    pub fn may_write(
        self,
        (writer, written): (Val, Option<Val>),
        (access, pointer): (Val, Val),
        types: bool,
        scopes: bool,
    ) -> bool {
        assert!(writer.block().function() == access.block().function());
        unsafe {
            compass_may_write(
                self,
                writer,
                written.map_or(std::ptr::null_mut(), |own| own.0),
                access,
                pointer,
                types,
                scopes,
            )
        }
    }

    pub fn effects(self, inst: Val) -> Effects {
        assert!(inst.is_inst());
        let mut effects = Effects::default();
        unsafe { compass_effects(self, inst, &mut effects) };
        effects
    }

    pub fn simplify_loops(self, function: Function) {
        assert!(function.has_body());
        unsafe { compass_simplify_loops(self, function) }
    }

    /// Must follow any change to a function.
    pub fn changed(self, function: Function) {
        unsafe { compass_changed(self, function) }
    }

    pub fn tidy(self, function: Function, loops: bool) {
        assert!(function.has_body());
        unsafe { compass_tidy(self, function, loops) }
    }

    pub fn erase(self, function: Function) {
        self.changed(function);
        function.erase();
    }
}
