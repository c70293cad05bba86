// Changes to the IR that LLVM has utilities for.

// Gives each loop a preheader, one latch, exits of its own and phis for the values that leave it.
extern "C" void compass_simplify_loops(Analyses &FAM, Function &F) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  bool Changed = false;
  for (Loop *L : SmallVector<Loop *>(LI.begin(), LI.end()))
    Changed |= simplifyLoop(L, &DT, &LI, nullptr, nullptr, nullptr, false);
  for (Loop *L : LI)
    Changed |= formLCSSARecursively(*L, DT, &LI, nullptr);
  if (Changed) {
    PreservedAnalyses Kept;
    Kept.preserve<LoopAnalysis>();
    Kept.preserve<DominatorTreeAnalysis>();
    FAM.invalidate(F, Kept);
  }
}

// The type above the one of this name, on the way from an access's tag to its root.
static MDNode *typeAbove(MDNode *Node, StringRef Wanted) {
  while (Node && Node->getNumOperands() > 1 && (Node = dyn_cast<MDNode>(Node->getOperand(1))))
    if (auto *Name = dyn_cast<MDString>(Node->getOperand(0)); Name && Name->getString() == Wanted)
      return Node->getNumOperands() > 1 ? dyn_cast<MDNode>(Node->getOperand(1)) : nullptr;
  return nullptr;
}

// In the inlined code, accesses whose type is below Local have the type above that one.
extern "C" bool compass_inline(CallBase &Call, const char *Local) {
  SmallVector<std::pair<Instruction *, MDNode *>> Tags;
  for (Instruction &I : instructions(Call.getCalledFunction())) {
    MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
    if (MDNode *Type = typeAbove(Tag, Local)) {
      Tags.emplace_back(&I, Tag);
      I.setMetadata(LLVMContext::MD_tbaa,
                    MDBuilder(I.getContext()).createTBAAStructTagNode(Type, Type, 0));
    }
  }
  InlineFunctionInfo Info;
  bool Inlined = InlineFunction(Call, Info, true).isSuccess();
  for (auto [I, Tag] : Tags)
    I->setMetadata(LLVMContext::MD_tbaa, Tag);
  return Inlined;
}

// Keeps LLVM from working out or rewriting a call. Returns whether it was free to before.
extern "C" bool compass_pin(CallBase &Call) {
  if (Call.isNoBuiltin())
    return false;
  Call.addFnAttr(Attribute::NoBuiltin);
  Call.addFnAttr(Attribute::get(Call.getContext(), Pinned));
  return true;
}

// Says that a function reads through its first argument and does not keep it, and that it changes
// only memory of its own.
extern "C" void compass_only_inspects(Function &F) {
  F.setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref) |
                     MemoryEffects::inaccessibleMemOnly());
  F.addParamAttr(0, Attribute::getWithCaptureInfo(F.getContext(), CaptureInfo::none()));
}

// The C API can only add flags.
extern "C" void compass_clear_fast_math(Instruction &I) { I.copyFastMathFlags(FastMathFlags()); }

// A new block on the edge.
extern "C" BasicBlock *compass_split_edge(BasicBlock &From, BasicBlock &To) {
  return SplitBlockPredecessors(&To, {&From}, ".compass");
}

// Moves an instruction and those after it to a new block, which its old one then jumps to.
extern "C" BasicBlock *compass_split_before(Instruction &I) {
  return I.getParent()->splitBasicBlock(&I, "compass.resume");
}

extern "C" void compass_promote(Function &F, AllocaInst **Slots, size_t Count) {
  removeUnreachableBlocks(F);
  DominatorTree DT(F);
  PromoteMemToReg({Slots, Count}, DT);
}

// A copy that claims nothing about its operands or its surroundings.
extern "C" Instruction *compass_clone(Instruction &I) {
  Instruction *Copy = I.clone();
  Copy->dropUBImplyingAttrsAndMetadata();
  Copy->dropPoisonGeneratingAnnotations();
  Copy->dropUnknownNonDebugMetadata();
  Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  if (auto *Call = dyn_cast<CallInst>(Copy))
    Call->setTailCallKind(CallInst::TCK_None);
  return Copy;
}

// Adds properties to the loop that the terminator repeats, and removes those named in Drop.
extern "C" void compass_loop_properties(Instruction &Latch, MDNode **Add, size_t Count,
                                        const char *Drop) {
  SmallVector<StringRef> Prefixes;
  StringRef(Drop).split(Prefixes, ' ', -1, false);
  Latch.setMetadata(LLVMContext::MD_loop,
                    makePostTransformationMetadata(Latch.getContext(),
                                                   Latch.getMetadata(LLVMContext::MD_loop),
                                                   Prefixes, {Add, Count}));
}

extern "C" MDNode *compass_access_group(LLVMContext &C) { return MDNode::getDistinct(C, {}); }

extern "C" void compass_join_group(Instruction &I, MDNode *Group) {
  if (I.mayReadOrWriteMemory())
    I.setMetadata(LLVMContext::MD_access_group,
                  uniteAccessGroups(I.getMetadata(LLVMContext::MD_access_group), Group));
}

// A new no-alias scope in the domain, or with no domain, a new domain.
extern "C" MDNode *compass_scope(LLVMContext &C, MDNode *Domain) {
  MDBuilder Builder(C);
  return Domain ? Builder.createAnonymousAliasScope(Domain)
                : Builder.createAnonymousAliasScopeDomain("compass");
}

// Makes code that was taken from Source look, to a debugger, as if it were inlined into New.
extern "C" void compass_adopt(Function &New, Function &Source, const DILocation *Start) {
  DISubprogram *Parent = Source.getSubprogram();
  if (!Parent)
    return (void)stripDebugInfo(New);
  DIBuilder Builder(*New.getParent(), false, Parent->getUnit());
  unsigned Line = Start ? Start->getLine() : Parent->getLine();
  DIFile *File = Start ? Start->getFile() : Parent->getFile();
  DISubprogram *Own = Builder.createFunction(
      File, New.getName(), New.getName(), File, Line,
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Line, DINode::FlagArtificial,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized |
          DISubprogram::SPFlagLocalToUnit);
  New.setSubprogram(Own);
  Builder.finalizeSubprogram(Own);
  LLVMContext &C = New.getContext();
  DILocation *Entry = DILocation::get(C, Line, 0, Own);
  DenseMap<const MDNode *, MDNode *> Known;
  for (BasicBlock &Block : New)
    for (Instruction &I : Block) {
      const DebugLoc &At = I.getDebugLoc();
      I.setDebugLoc(At ? DILocation::get(C, At.getLine(), At.getCol(), At.getScope(),
                                         DebugLoc::appendInlinedAt(At, Entry, C, Known).get())
                       : Entry);
    }
}

// Gives New the attributes that say how Source is compiled: its target, sanitizers and the like.
extern "C" void compass_inherit(Function &New, Function &Source) {
  for (Attribute A : Source.getAttributes().getFnAttrs())
    if (A.isStringAttribute() ||
        is_contained({Attribute::UWTable, Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                      Attribute::NullPointerIsValid, Attribute::NoRedZone,
                      Attribute::NoImplicitFloat, Attribute::OptimizeForSize},
                     A.getKindAsEnum()))
      New.addFnAttr(A);
}

// Removes the attributes, of a function or of a call, that a call into the runtime makes false.
extern "C" void compass_retract(Value &V) {
  auto Retract = [](auto &Holder) {
    for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
                      Attribute::Speculatable, Attribute::NoCallback})
      Holder.removeFnAttr(Kind);
    for (unsigned At = 0; At < Holder.arg_size(); At++)
      for (auto Kind : {Attribute::Captures, Attribute::WriteOnly, Attribute::ReadNone})
        Holder.removeParamAttr(At, Kind);
  };
  if (auto *F = dyn_cast<Function>(&V))
    Retract(*F);
  else
    Retract(cast<CallBase>(V));
}

extern "C" bool compass_verify(Function &F, void *Sink) {
  std::string Text;
  raw_string_ostream Stream(Text);
  bool Broken = verifyFunction(F, &Stream);
  send(Sink, Text);
  return !Broken;
}

// Keeps locations in the module, or takes those that it keeps out of it.
extern "C" void compass_keep_location(Module &M, DILocation *At) {
  M.getOrInsertNamedMetadata("compass.loops")->addOperand(At);
}

extern "C" void compass_take_locations(Module &M, void *Sink,
                                       void (*OnLocation)(void *, const MDNode *)) {
  if (NamedMDNode *Kept = M.getNamedMetadata("compass.loops")) {
    for (const MDNode *At : Kept->operands())
      OnLocation(Sink, At);
    Kept->eraseFromParent();
  }
}

extern "C" void compass_drop_locations(Function &F) { stripDebugInfo(F); }
