// Whether one function can stand for another. LLVM's own comparator does not look into nested
// metadata, so it would take two functions with different alias scopes or type tags for one.

namespace {

template <typename Range, typename Test> bool inStep(Range &&Left, Range &&Right, Test Same) {
  return std::equal(Left.begin(), Left.end(), Right.begin(), Right.end(), Same);
}

// Walks two functions in step, and pairs what each defines with what the other does.
struct Pairing {
  DenseMap<const Value *, const Value *> Values;
  DenseMap<const Metadata *, const Metadata *> Forth, Back;

  bool same(const Value *A, const Value *B) { return Values.lookup_or(A, A) == B; }

  bool same(const Metadata *A, const Metadata *B) {
    auto *Left = dyn_cast_or_null<MDTuple>(A), *Right = dyn_cast_or_null<MDTuple>(B);
    if (!Left || !Right)
      return A == B;
    if (Forth.contains(A) || Back.contains(B))
      return Forth.lookup(A) == B;
    Forth[A] = B;
    Back[B] = A;
    return Left->isDistinct() == Right->isDistinct() &&
           inStep(Left->operands(), Right->operands(),
                  [&](auto &X, auto &Y) { return same(X.get(), Y.get()); });
  }

  // What was copied from the source must be from the same place in it.
  static bool samePlace(const DILocation *A, const DILocation *B) {
    auto Place = [](const DILocation *At) {
      return At && At->getInlinedAt() ? std::tuple(At->getFile(), At->getLine())
                                      : std::tuple<DIFile *, unsigned>();
    };
    return Place(A) == Place(B);
  }

  bool same(const Instruction &A, const Instruction &B) {
    auto Same = [&](const Value *X, const Value *Y) { return same(X, Y); };
    if (!A.isSameOperationAs(&B) || !A.hasSameSubclassOptionalData(&B) ||
        !inStep(A.operand_values(), B.operand_values(), Same) ||
        !samePlace(A.getDebugLoc().get(), B.getDebugLoc().get()))
      return false;
    if (auto *Phi = dyn_cast<PHINode>(&A))
      if (!inStep(Phi->blocks(), cast<PHINode>(B).blocks(), Same))
        return false;
    if (auto *Switch = dyn_cast<SwitchInst>(&A))
      if (!inStep(Switch->cases(), cast<SwitchInst>(B).cases(),
                  [](auto &X, auto &Y) { return X.getCaseValue() == Y.getCaseValue(); }))
        return false;
    SmallVector<std::pair<unsigned, MDNode *>> Left, Right;
    A.getAllMetadataOtherThanDebugLoc(Left);
    B.getAllMetadataOtherThanDebugLoc(Right);
    return inStep(Left, Right,
                  [&](auto &X, auto &Y) { return X.first == Y.first && same(X.second, Y.second); });
  }
};

} // namespace

extern "C" bool compass_same_code(Function &F, Function &G) {
  if (F.getFunctionType() != G.getFunctionType() || F.getAttributes() != G.getAttributes() ||
      !inStep(F, G, [](auto &X, auto &Y) { return X.size() == Y.size(); }))
    return false;
  Pairing Pairs;
  auto Pair = [&](auto &&Left, auto &&Right) {
    for (auto [X, Y] : zip(Left, Right))
      Pairs.Values[&X] = &Y;
  };
  Pair(F.args(), G.args());
  Pair(F, G);
  Pair(instructions(F), instructions(G));
  return inStep(instructions(F), instructions(G),
                [&](auto &X, auto &Y) { return Pairs.same(X, Y); });
}
