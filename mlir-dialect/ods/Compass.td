// The compass dialect. docs/dialect.md is its manual. Users keep this syntax in
// files: test/mlir/syntax.mlir holds text that must always parse.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Compass_Dialect : Dialect {
  let name = "compass";
  let summary = "Sparse matrices whose type says how they are stored";
  let cppNamespace = "::compass";
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

// Cases are numbered in order, as their twins in src/layout.rs are.
class Words<string name, string summary, list<string> words>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(words), I32EnumAttrCase<words[i], i>)> {
  let cppNamespace = "::compass";
}

def Kind : Words<"Kind", "format", ["csr", "coo", "dense", "skewed", "bcsr",
                                    "csb", "sell", "sell_sorted", "dia"]>;
def Storage : Words<"Storage", "storage",
                    ["general", "transposed", "both", "triangle"]>;
def Order : Words<"Order", "order", ["natural", "rcm", "degree", "morton"]>;
def Width : Words<"Width", "index", ["i32", "i16", "rel16"]>;
def Values : Words<"Values", "precision", ["full", "f32", "bf16"]>;
def Combiner : Words<"Combiner", "combiner", ["add", "mul", "min", "max"]>;

def FormatAttr : AttrDef<Compass_Dialect, "Format"> {
  let mnemonic = "format";
  let summary = "A storage format and its tile sizes, as in `bcsr<3, 3>`";
  let parameters = (ins "::compass::Kind":$kind,
                        OptionalArrayRefParameter<"unsigned">:$sizes);
  let assemblyFormat = "`` $kind (`<` $sizes^ `>`)?";
  let genVerifyDecl = 1;
}

class Word<string type, string default>
    : DefaultValuedParameter<"::compass::" # type,
                             "::compass::" # type # "::" # default> {
  let printer = "$_printer << stringify" # type # "($_self)";
}

def Matrix : TypeDef<Compass_Dialect, "Matrix"> {
  let mnemonic = "matrix";
  let summary = "sparse matrix";
  let description = [{
    Without a format, the matrix is a view of the caller's CSR arrays. With
    one, it is the copy that `compass.convert` made.
  }];
  let parameters = (ins
    "::mlir::Type":$element,
    OptionalParameter<"FormatAttr">:$format,
    OptionalParameter<"FormatAttr">:$rest,
    Word<"Storage", "general">:$storage,
    DefaultValuedParameter<"unsigned", "0">:$domains,
    Word<"Order", "natural">:$order,
    DefaultValuedParameter<"unsigned", "0">:$workspace,
    Word<"Width", "i32">:$index,
    Word<"Values", "full">:$values,
    DefaultValuedParameter<"bool", "false">:$rounded,
    DefaultValuedParameter<"bool", "false">:$positions);
  let assemblyFormat = [{
    `<` $element (`,` struct($format, $rest, $storage, $domains, $order,
                             $workspace, $index, $values, $rounded,
                             $positions)^)? `>`
  }];
  let genVerifyDecl = 1;
}

def Plain : ConfinedType<Matrix,
    [CPred<"!::llvm::cast<MatrixType>($_self).getFormat()">],
    "matrix without a format", "MatrixType">;

def Packed : ConfinedType<Matrix,
    [CPred<"!!::llvm::cast<MatrixType>($_self).getFormat()">],
    "matrix with a format", "MatrixType">;

def Contiguous : CPred<
    "::llvm::cast<::mlir::MemRefType>($_self).getLayout().isIdentity()">;

class Array<list<Type> types> : ConfinedType<MemRefRankOf<types, [1]>,
    [Contiguous], "contiguous " # MemRefRankOf<types, [1]>.summary,
    "::mlir::MemRefType">;

class Compass_Op<string mnemonic, list<Trait> traits = []>
    : Op<Compass_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def AssembleOp : Compass_Op<"assemble"> {
  let summary = "View 0-based CSR arrays as a matrix";
  let description = [{
    Nothing is copied, so the arrays must not change until the view is
    released. Rows may be unsorted, and may repeat a column.
  }];
  let arguments = (ins Index:$rows,
                       Index:$cols, Array<[I32]>:$ptr,
                       Array<[I32]>:$idx, Array<[F32, F64]>:$val);
  let results = (outs Plain:$matrix);
  let assemblyFormat = [{
    $rows `,` $cols `,` $ptr `,` $idx `,` $val attr-dict `:` type($ptr) `,`
    type($idx) `,` type($val) `to` qualified(type($matrix))
  }];
}

def FromTensorOp : Compass_Op<"from_tensor"> {
  let summary = "View an upstream CSR tensor as a matrix";
  let arguments = (ins AnyRankedTensor:$tensor);
  let results = (outs Plain:$matrix);
  let assemblyFormat = [{
    $tensor attr-dict `:` type($tensor) `to` qualified(type($matrix))
  }];
}

def ToTensorOp : Compass_Op<"to_tensor"> {
  let summary = "View a matrix as an upstream CSR tensor";
  let arguments = (ins Plain:$matrix);
  let results = (outs AnyRankedTensor:$tensor);
  let assemblyFormat = [{
    $matrix attr-dict `:` qualified(type($matrix)) `to` type($tensor)
  }];
}

def ConvertOp : Compass_Op<"convert"> {
  let summary = "The inspector: copy a matrix into the result's layout";
  let arguments = (ins Plain:$source);
  let results = (outs Packed:$matrix);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `to` qualified(type($matrix))
  }];
}

def ReleaseOp : Compass_Op<"release"> {
  let summary = "Free a view or a converted matrix";
  let arguments = (ins Matrix:$matrix);
  let assemblyFormat = "$matrix attr-dict `:` qualified(type($matrix))";
  let hasVerifier = 0;
}

def ForEachOp : Compass_Op<"for_each", [SingleBlock, NoTerminator]> {
  let summary = "The executor: run a body once for each stored entry";
  let description = [{
    The body takes the row, the column, the value and, if it wants it, the
    entry's position in the CSR arrays. Entries are visited in no stated order,
    so the body writes only through `compass.accumulate`, and reads nothing that
    it writes. Each `reset` memref is first filled with its combiner's identity.
  }];
  let arguments = (ins Matrix:$matrix, Variadic<AnyMemRef>:$reset);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def AccumulateOp : Compass_Op<"accumulate", [
    TypesMatchWith<"value has the element type of the target", "target", "value",
        "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Combine a value into one element of a memref";
  let arguments = (ins Combiner:$combiner, AnyType:$value, AnyMemRef:$target,
                       Variadic<Index>:$indices);
  let assemblyFormat = [{
    $combiner $value `into` $target `[` $indices `]` attr-dict `:` type($target)
  }];
}
