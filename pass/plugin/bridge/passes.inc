// The plugin's options, and its places in the pipelines.

namespace {

cl::opt<bool> Threads("compass-threads",
                      cl::desc("Run loops on threads; the program must link libcompass_rt"));
cl::opt<std::string> Verdicts("compass-verdicts", cl::value_desc("file"),
                              cl::desc("Append each loop's verdict to this file, as JSON"));

// As in llvm/entry.rs.
enum Job : unsigned { Begin, Transform, Defer, Unoptimised, PrintFacts, PrintPlan };

extern "C" void compass_run(Module *, Analyses *, ModuleAnalysisManager *, Job, bool Threads,
                            const char *Verdicts);

struct CompassPass : PassInfoMixin<CompassPass> {
  Job Task;
  explicit CompassPass(Job Task) : Task(Task) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    bool KnewGlobals = MAM.getCachedResult<GlobalsAA>(M);
    compass_run(&M, &FAM, &MAM, Task, Threads, Verdicts.c_str());
    // The passes to come use it only if it is there.
    if (KnewGlobals)
      MAM.getResult<GlobalsAA>(M);
    // Each function that changed has had its analyses dropped.
    PreservedAnalyses Kept;
    Kept.preserveSet<AllAnalysesOn<Function>>();
    Kept.preserve<FunctionAnalysisManagerModuleProxy>();
    return Kept;
  }
};

} // namespace

extern "C" void compass_register(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &MPM, ArrayRef<PassBuilder::PipelineElement>) {
        auto Task = StringSwitch<std::optional<Job>>(Name)
                        .Case("compass", Transform)
                        .Case("print<compass-facts>", PrintFacts)
                        .Case("print<compass-plan>", PrintPlan)
                        .Default(std::nullopt);
        if (Task)
          MPM.addPass(CompassPass(*Task));
        return Task.has_value();
      });
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) { MPM.addPass(CompassPass(Begin)); });
  PB.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Level == OptimizationLevel::O0)
          MPM.addPass(CompassPass(Unoptimised));
        else if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
          MPM.addPass(CompassPass(Defer));
        else if (Phase != ThinOrFullLTOPhase::ThinLTOPreLink)
          MPM.addPass(CompassPass(Transform));
      });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        MPM.addPass(CompassPass(Level == OptimizationLevel::O0 ? Unoptimised : Transform));
      });
}

// Drops what is known of a function that has changed.
extern "C" void compass_changed(Analyses &FAM, Function &F) { FAM.clear(F, F.getName()); }

// Drops the analyses of the whole module, and those of functions that rest on them. GlobalsAA goes
// only if it is named.
extern "C" void compass_module_changed(ModuleAnalysisManager &MAM, Module &M) {
  PreservedAnalyses Kept;
  Kept.preserveSet<AllAnalysesOn<Function>>();
  Kept.preserve<FunctionAnalysisManagerModuleProxy>();
  Kept.abandon<GlobalsAA>();
  MAM.invalidate(M, Kept);
}

// Has the code generator fuse a product and a sum only where their own flags allow it.
extern "C" void compass_fuse_by_flags(TargetMachine &Machine) {
  if (Machine.Options.AllowFPOpFusion == FPOpFusion::Fast)
    Machine.Options.AllowFPOpFusion = FPOpFusion::Standard;
}

// Cleans up generated or newly inlined code, as the passes before ours did for the rest.
extern "C" void compass_tidy(Analyses &FAM, Function &F, bool Loops) {
  compass_changed(FAM, F);
  FunctionPassManager FPM;
  FPM.addPass(SROAPass(SROAOptions::ModifyCFG));
  FPM.addPass(EarlyCSEPass(true));
  FPM.addPass(SimplifyCFGPass());
  FPM.addPass(InstCombinePass());
  if (Loops) {
    LoopPassManager Hoist, Count;
    Hoist.addPass(LoopRotatePass());
    Hoist.addPass(LICMPass(LICMOptions()));
    Count.addPass(IndVarSimplifyPass());
    Count.addPass(LoopDeletionPass());
    FPM.addPass(createFunctionToLoopPassAdaptor(std::move(Hoist), true));
    FPM.addPass(createFunctionToLoopPassAdaptor(std::move(Count)));
    FPM.addPass(GVNPass());
    FPM.addPass(ADCEPass());
    FPM.addPass(SimplifyCFGPass());
    FPM.addPass(InstCombinePass());
  }
  FPM.run(F, FAM);
  compass_changed(FAM, F);
}

extern "C" bool compass_remarks_wanted(Module &M) {
  LLVMContext &C = M.getContext();
  return C.getLLVMRemarkStreamer() || C.getDiagHandlerPtr()->isAnyRemarkEnabled("compass");
}

extern "C" void compass_remark(Function &F, const DILocation *At, bool Missed, const char *Name,
                               const char *Text) {
  DiagnosticLocation Location{DebugLoc(At)};
  const BasicBlock *Region = &F.getEntryBlock();
  if (Missed)
    F.getContext().diagnose(OptimizationRemarkMissed("compass", Name, Location, Region) << Text);
  else
    F.getContext().diagnose(OptimizationRemark("compass", Name, Location, Region) << Text);
}

extern "C" void compass_error(Module &M, const char *Text) { M.getContext().emitError(Text); }
