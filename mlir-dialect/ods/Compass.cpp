// Syntax and verifiers of the compass dialect. Transforms and lowering are in
// Rust, and rely on what is verified here.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect-decls.inc"
#include "enum-decls.inc"
#define GET_ATTRDEF_CLASSES
#include "attrdef-decls.inc"
#define GET_TYPEDEF_CLASSES
#include "typedef-decls.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"

using namespace mlir;
using namespace compass;

#include "dialect-defs.inc"
#include "enum-defs.inc"
#define GET_ATTRDEF_CLASSES
#include "attrdef-defs.inc"
#define GET_TYPEDEF_CLASSES
#include "typedef-defs.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

void CompassDialect::initialize() {
  addAttributes<FormatAttr>();
  addTypes<MatrixType>();
  addOperations<
#define GET_OP_LIST
#include "op-defs.inc"
      >();
}

using EmitError = function_ref<InFlightDiagnostic()>;

LogicalResult FormatAttr::verify(EmitError error, Kind kind, ArrayRef<unsigned> sizes) {
  struct Rule {
    unsigned count, limit;
    bool optional;
  };
  // In the order of Kind.
  static const Rule rules[] = {{1, 64, true},  {0, 0, true},   {2, 65536, true},
                               {1, 64, true},  {2, 8, false},  {2, 65536, false},
                               {1, 64, false}, {1, 64, false}, {1, 64, false}};
  const Rule &rule = rules[unsigned(kind)];
  if (sizes.size() != rule.count && !(rule.optional && sizes.empty()))
    return error() << stringifyKind(kind) << " takes " << rule.count << " size(s), not "
                   << sizes.size();
  for (unsigned size : sizes)
    if (size < 1 || size > rule.limit)
      return error() << "sizes of " << stringifyKind(kind) << " go from 1 to " << rule.limit
                     << ", not " << size;
  return success();
}

LogicalResult MatrixType::verify(EmitError error, Type element, FormatAttr format, FormatAttr rest,
                                 Storage storage, unsigned domains, Order order, unsigned workspace,
                                 Width index, Values values, bool rounded, bool positions) {
  if (!element.isF32() && !element.isF64())
    return error() << "a matrix holds f32 or f64, not " << element;
  bool triangle = storage == Storage::triangle;
  if (!format && (rest || storage != Storage::general || order != Order::natural ||
                  index != Width::i32 || values != Values::full || positions))
    return error() << "a matrix without a format has no other parameters";
  if (triangle != (domains > 0) || domains > 4096)
    return error() << "storage = triangle goes with 1 to 4096 domains";
  if (triangle && positions)
    return error() << "one triangle cannot keep the position of every entry";
  if (order == Order::morton && format.getKind() != Kind::coo && format.getKind() != Kind::csb)
    return error() << "Morton order needs the format coo or csb";
  if (workspace && order != Order::rcm && order != Order::degree)
    return error() << "a workspace needs the order rcm or degree";
  if (workspace > 4096)
    return error() << "a workspace has at most 4096 bytes a row";
  if (values == Values::f32 && element.isF32())
    return error() << "values must be narrower than the element type";
  if (rounded && values == Values::full)
    return error() << "rounded needs narrower values";
  return success();
}

static LogicalResult sameElement(Operation *op, Type element, MatrixType matrix) {
  if (element != matrix.getElement())
    return op->emitOpError() << "cannot change the element type from " << element << " to "
                             << matrix.getElement();
  return success();
}

static LogicalResult verifyTensor(Operation *op, RankedTensorType tensor, MatrixType matrix) {
  auto encoding = sparse_tensor::getSparseTensorEncoding(tensor);
  if (!encoding || tensor.getRank() != 2 || !encoding.isIdentity() || encoding.isSlice() ||
      !sparse_tensor::isDenseLT(encoding.getLvlType(0)) ||
      !sparse_tensor::isCompressedLT(encoding.getLvlType(1)) || encoding.getPosWidth() != 32 ||
      encoding.getCrdWidth() != 32)
    return op->emitOpError("needs a CSR tensor with posWidth = crdWidth = 32");
  return sameElement(op, tensor.getElementType(), matrix);
}

LogicalResult AssembleOp::verify() {
  return sameElement(*this, getVal().getType().getElementType(), getType());
}

LogicalResult FromTensorOp::verify() {
  return verifyTensor(*this, getTensor().getType(), getType());
}

LogicalResult ToTensorOp::verify() { return verifyTensor(*this, getType(), getMatrix().getType()); }

LogicalResult ConvertOp::verify() {
  return sameElement(*this, getSource().getType().getElement(), getType());
}

LogicalResult AccumulateOp::verify() {
  if (!(*this)->getParentOfType<ForEachOp>())
    return emitOpError("must be inside compass.for_each");
  if (int64_t(getIndices().size()) != getTarget().getType().getRank())
    return emitOpError("needs one index for each dimension of the target");
  return success();
}

ParseResult ForEachOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  OpAsmParser::UnresolvedOperand matrix;
  SmallVector<OpAsmParser::UnresolvedOperand> reset;
  SmallVector<Type> resetTypes;
  MatrixType type;
  if (parser.parseArgumentList(arguments, OpAsmParser::Delimiter::Paren) ||
      parser.parseKeyword("in") || parser.parseOperand(matrix) || parser.parseColonType(type))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("reset")) &&
      (parser.parseLParen() || parser.parseOperandList(reset) ||
       parser.parseColonTypeList(resetTypes) || parser.parseRParen()))
    return failure();
  for (auto [number, argument] : llvm::enumerate(arguments))
    argument.type = number == 2 ? type.getElement() : parser.getBuilder().getIndexType();
  return failure(parser.resolveOperand(matrix, type, state.operands) ||
                 parser.resolveOperands(reset, resetTypes, parser.getNameLoc(), state.operands) ||
                 parser.parseRegion(*state.addRegion(), arguments) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

void ForEachOp::print(OpAsmPrinter &printer) {
  printer << " (" << getBody()->getArguments() << ") in " << getMatrix() << " : "
          << Type(getMatrix().getType()) << " ";
  if (!getReset().empty())
    printer << "reset(" << getReset() << " : " << getReset().getTypes() << ") ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult ForEachOp::verify() {
  MatrixType matrix = getMatrix().getType();
  Block::BlockArgListType arguments = getBody()->getArguments();
  bool typed = llvm::all_of(arguments, [&](BlockArgument argument) {
    return argument.getArgNumber() == 2 ? argument.getType() == matrix.getElement()
                                        : argument.getType().isIndex();
  });
  if (!typed || arguments.size() < 3 || arguments.size() > 4)
    return emitOpError("body takes (row, column, value) or (row, column, "
                       "value, position)");
  if (arguments.size() == 4 && matrix.getFormat() && !matrix.getPositions())
    return emitOpError("body takes a position, which the matrix does not keep: "
                       "add positions = true to its type");
  return success();
}

static LogicalResult verifyAccess(Operation *op, Value memref, Region &body) {
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType();
  if (body.isAncestor(memref.getParentRegion()))
    return op->emitOpError("needs a memref from outside compass.for_each");
  if (!type.getLayout().isIdentity() || type.getMemorySpace())
    return op->emitOpError("needs a contiguous memref in compass.for_each");
  if (!element.isF32() && !element.isF64() && !element.isSignlessInteger(8) &&
      !element.isSignlessInteger(16) && !element.isSignlessInteger(32) &&
      !element.isSignlessInteger(64))
    return op->emitOpError("needs f32, f64, i8, i16, i32 or i64 elements");
  return success();
}

// What makes any order of entries, and threads, safe.
LogicalResult ForEachOp::verifyRegions() {
  llvm::SmallDenseMap<Value, Combiner> written;
  getRegion().walk([&](AccumulateOp op) { written.try_emplace(op.getTarget(), op.getCombiner()); });
  for (Value memref : getReset())
    if (!written.contains(memref))
      return emitOpError("resets a memref that it does not accumulate into");

  auto check = [&](Operation *op) -> LogicalResult {
    if (auto update = dyn_cast<AccumulateOp>(op)) {
      if (written[update.getTarget()] != update.getCombiner())
        return op->emitOpError("uses a second combiner on one memref");
      return verifyAccess(op, update.getTarget(), getRegion());
    }
    StringRef name = op->getName().getStringRef();
    if (name == "memref.load") {
      if (written.contains(op->getOperand(0)))
        return op->emitOpError("reads a memref that the body accumulates into");
      return verifyAccess(op, op->getOperand(0), getRegion());
    }
    if (op->getNumRegions()
            ? name != "scf.for" && name != "scf.if" && name != "scf.while" && name != "affine.for"
            : !isMemoryEffectFree(op))
      return op->emitOpError("is not allowed in compass.for_each, which reads "
                             "with memref.load and writes with "
                             "compass.accumulate");
    return success();
  };
  return failure(
      getRegion().walk([&](Operation *op) { return WalkResult(check(op)); }).wasInterrupted());
}

extern "C" void compassRegisterDialect(DialectRegistry *registry) {
  registry->insert<CompassDialect>();
}

// Writes the type's parameters in the order that Layout::of reads them.
extern "C" bool compassMatrixParameters(MlirType raw, uint32_t *out) {
  auto type = dyn_cast<MatrixType>(unwrap(raw));
  if (!type)
    return false;
  *out++ = type.getElement().getIntOrFloatBitWidth();
  for (FormatAttr format : {type.getFormat(), type.getRest()}) {
    *out++ = format ? uint32_t(format.getKind()) : UINT32_MAX;
    for (size_t i = 0; i < 2; ++i)
      *out++ = format && i < format.getSizes().size() ? format.getSizes()[i] : 0;
  }
  for (uint32_t word : {uint32_t(type.getStorage()), type.getDomains(), uint32_t(type.getOrder()),
                        type.getWorkspace(), uint32_t(type.getIndex()), uint32_t(type.getValues()),
                        uint32_t(type.getRounded()), uint32_t(type.getPositions())})
    *out++ = word;
  return true;
}
