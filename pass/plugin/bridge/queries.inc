// Answers from LLVM's analyses.

// As in llvm/analyses.rs.
struct BlockFacts {
  BasicBlock *Block, *Dominator, *Header;
};

struct LoopFacts {
  BasicBlock *Header, *Preheader, *Latch, *Parent;
  const DILocation *Start;
  bool MustProgress, DedicatedExits;
};

static BasicBlock *headerOf(const Loop *L) { return L ? L->getHeader() : nullptr; }

// Where the source has the loop. flang does not say, and LLVM's guess is a branch before the loop,
// which may have come from inside it. The loop's own test is at its first line.
static const DILocation *startOf(const Loop *L) {
  if (MDNode *Properties = L->getLoopID())
    if (any_of(Properties->operands(), [](auto &Own) { return isa<DILocation>(Own); }))
      return L->getStartLoc().get();
  for (BasicBlock *Test : {L->getLoopLatch(), L->getHeader()})
    if (Test && L->isLoopExiting(Test))
      if (const DILocation *At = Test->getTerminator()->getDebugLoc().get(); At && At->getLine())
        return At;
  return L->getStartLoc().get();
}

// Lists the blocks in reverse post-order, and each loop before those inside it. Returns whether
// every cycle is a loop.
extern "C" bool compass_structure(Analyses &FAM, Function &F, void *Sink,
                                  void (*OnBlock)(void *, const BlockFacts &),
                                  void (*OnLoop)(void *, const LoopFacts &)) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  if (LI.empty())
    return true;
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  ReversePostOrderTraversal<Function *> Order(&F);
  for (BasicBlock *B : Order) {
    auto *Above = DT.getNode(B)->getIDom();
    OnBlock(Sink, {B, Above ? Above->getBlock() : nullptr, headerOf(LI.getLoopFor(B))});
  }
  for (Loop *L : LI.getLoopsInPreorder())
    OnLoop(Sink,
           {L->getHeader(), L->getLoopPreheader(), L->getLoopLatch(), headerOf(L->getParentLoop()),
            startOf(L), isMustProgress(L), L->hasDedicatedExits()});
  return !containsIrreducibleCFG<const BasicBlock *>(Order, LI);
}

static Loop *loopOf(Analyses &FAM, BasicBlock &Header) {
  return FAM.getResult<LoopAnalysis>(*Header.getParent()).getLoopFor(&Header);
}

extern "C" bool compass_loop_has(Analyses &FAM, BasicBlock &Header, const char *Name) {
  return getBooleanLoopAttribute(loopOf(FAM, Header), Name);
}

extern "C" int compass_loop_number(Analyses &FAM, BasicBlock &Header, const char *Name) {
  return getIntLoopAttribute(loopOf(FAM, Header), Name);
}

// Whether the writer may change the memory at any offset from the pointer, in any two iterations.
// The flags say whether to believe each instruction's type tags, and its no-alias scopes.
extern "C" bool compass_may_write(Analyses &FAM, Instruction &Writer, const Value *Written,
                                  Instruction &Access, const Value *Pointer, bool Types,
                                  bool Scopes) {
  auto Anywhere = [&](Instruction &I, const Value *P) {
    AAMDNodes All = I.getAAMetadata(), Tags;
    if (Types && !isa<CallBase>(I))
      Tags.TBAA = All.TBAA;
    if (Scopes)
      std::tie(Tags.Scope, Tags.NoAlias) = std::tie(All.Scope, All.NoAlias);
    return MemoryLocation::getBeforeOrAfter(P, Tags);
  };
  BatchAAResults AA(FAM.getResult<AAManager>(*Writer.getFunction()));
  AA.enableCrossIterationMode();
  MemoryLocation Place = Anywhere(Access, Pointer);
  if (Written)
    return AA.alias(Anywhere(Writer, Written), Place) != AliasResult::NoAlias;
  return isModSet(AA.getModRefInfo(&Writer, Place));
}

// The names on the way from an access's type tag to its root, with a line feed after each.
extern "C" void compass_type_path(Instruction &I, void *Sink) {
  const MDNode *Node = I.getMetadata(LLVMContext::MD_tbaa);
  while (Node && Node->getNumOperands() > 1 && (Node = dyn_cast<MDNode>(Node->getOperand(1))))
    if (auto *Name = dyn_cast<MDString>(Node->getOperand(0)))
      send(Sink, (Name->getString() + "\n").str());
}

// As in llvm/analyses.rs.
struct Effects {
  bool Speculatable, MayWrite, SideEffects, TouchesMemory, OnlyErrno, Library, HasVectorForm;
};

extern "C" void compass_effects(Analyses &FAM, Instruction &I, Effects &Out) {
  Out = {isSafeToSpeculativelyExecute(&I),
         I.mayWriteToMemory(),
         I.mayHaveSideEffects(),
         I.mayReadOrWriteMemory(),
         false,
         false,
         false};
  auto *Call = dyn_cast<CallInst>(&I);
  if (Function *Callee = Call ? Call->getCalledFunction() : nullptr) {
    auto &TLI = FAM.getResult<TargetLibraryAnalysis>(*I.getFunction());
    LibFunc Which;
    Out.OnlyErrno =
        Call->getMemoryEffects().getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory() &&
        Call->willReturn() && Call->doesNotThrow() && !Call->isConvergent();
    Out.Library = Callee->isDeclaration() && (!Call->isNoBuiltin() || Call->hasFnAttr(Pinned)) &&
                  TLI.getLibFunc(*Callee, Which) && TLI.has(Which);
    Out.HasVectorForm = TLI.isFunctionVectorizable(Callee->getName());
  }
}

// Splits an address into its pointer operand, a constant, and indices with their scales.
extern "C" bool compass_offsets(Module &M, Value &V, int64_t &Constant, void *Sink,
                                void (*OnIndex)(void *, Value *, int64_t)) {
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(64, 0);
  auto *Address = dyn_cast<GEPOperator>(&V);
  if (!Address || !Address->collectOffset(M.getDataLayout(), 64, Indices, Offset))
    return false;
  Constant = Offset.getSExtValue();
  for (auto &[Index, Scale] : Indices)
    OnIndex(Sink, Index, Scale.getSExtValue());
  return true;
}

extern "C" bool compass_is_thread_dependent(Constant &C) { return C.isThreadDependent(); }

extern "C" bool compass_string(Value &V, void *Sink) {
  StringRef Text;
  bool Found = getConstantStringInfo(&V, Text);
  send(Sink, Text);
  return Found;
}

// The bytes of a stack slot that is made once, on entry; otherwise -1.
extern "C" int64_t compass_slot_bytes(AllocaInst &Slot) {
  auto Size = Slot.getAllocationSize(Slot.getDataLayout());
  return Slot.isStaticAlloca() && Size && Size->isFixed() ? Size->getFixedValue() : -1;
}

extern "C" int64_t compass_global_bytes(Value &V) {
  auto *Global = dyn_cast<GlobalVariable>(&V);
  if (!Global || !Global->hasInitializer() || Global->isInterposable() || Global->hasSection())
    return -1;
  return Global->getDataLayout().getTypeAllocSize(Global->getValueType());
}

extern "C" bool compass_can_inline(CallBase &Call) {
  Function *Caller = Call.getCaller(), *Callee = Call.getCalledFunction();
  auto Same = [&](StringRef Key) {
    return Caller->getFnAttribute(Key) == Callee->getFnAttribute(Key);
  };
  return Callee->hasExactDefinition() || Callee->hasLinkOnceODRLinkage()
             ? !Callee->isInterposable() && isInlineViable(*Callee).isSuccess() &&
                   AttributeFuncs::areInlineCompatible(*Caller, *Callee) &&
                   Same("target-features") && Same("target-cpu")
             : false;
}

// Whether the function's processor has a feature, such as "+fma", by name or by implication.
extern "C" bool compass_has_feature(Function &F, const char *Feature) {
  std::string Error;
  const Triple &Name = F.getParent()->getTargetTriple();
  const Target *Found = TargetRegistry::lookupTarget(Name, Error);
  auto Setting = [&](StringRef Key) { return F.getFnAttribute(Key).getValueAsString(); };
  std::unique_ptr<MCSubtargetInfo> Info(
      Found ? Found->createMCSubtargetInfo(Name, Setting("target-cpu"), Setting("target-features"))
            : nullptr);
  return Info && Info->checkFeatures(Feature);
}

// The variable that the debug information says a value is.
extern "C" void compass_variable(Value &V, void *Sink) {
  SmallVector<DbgVariableRecord *> Records;
  if (!isa<Constant>(V))
    findDbgUsers(&V, Records);
  for (DbgVariableRecord *Record : reverse(Records))
    if (Record->getExpression()->getNumElements() == 0 && !Record->getVariable()->isArtificial())
      return send(Sink, Record->getVariable()->getName());
}

extern "C" void compass_demangle(const char *Name, size_t Length, void *Sink) {
  send(Sink, demangle(std::string_view(Name, Length)));
}

// A location's file, as the compiler was given it, and its function.
extern "C" void compass_place(const DILocation &At, void *File, void *Function) {
  DISubprogram *Scope = At.getScope()->getSubprogram();
  bool Relative = !At.getFilename().starts_with("/");
  if (Relative && Scope->getUnit() && At.getDirectory() != Scope->getUnit()->getDirectory() &&
      !At.getDirectory().empty())
    send(File, (At.getDirectory() + "/").str());
  send(File, At.getFilename());
  send(Function, Scope->getName());
}

// Whether source positions are there for no debugger, no remark and no sample profile.
extern "C" bool compass_locations_are_idle(Module &M) {
  LLVMContext &C = M.getContext();
  auto IsSampled = [](Function &F) { return F.hasFnAttribute("use-sample-profile"); };
  return M.debug_compile_units().empty() && !C.getLLVMRemarkStreamer() &&
         !C.getDiagHandlerPtr()->isAnyRemarkEnabled() && none_of(M, IsSampled) &&
         !M.getNamedMetadata("llvm.pseudo_probe_desc") && !M.getNamedMetadata("llvm.gcov");
}
