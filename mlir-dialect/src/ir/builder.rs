//! Creating operations and module-level symbols.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use melior::{
    Context,
    ir::{
        Attribute, Block, BlockLike, Identifier, Location, Region, RegionLike, Type,
        attribute::{StringAttribute, TypeAttribute},
        operation::{OperationBuilder, OperationLike},
        r#type::FunctionType,
    },
};

use super::{Blk, Op, Ty, V, Val};

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub block: Blk<'a>,
    /// `None` appends to the block.
    pub before: Option<Op<'a>>,
    /// The enclosing function's first block, where stack slots go.
    pub entry: Blk<'a>,
}

impl<'a> Place<'a> {
    /// The end of a module's block, or of a function's first.
    fn end_of(block: Blk<'a>) -> Self {
        Self {
            block,
            before: None,
            entry: block,
        }
    }
}

/// Writes operations at a movable place in one module.
pub struct Builder<'a> {
    pub context: &'a Context,
    module: Op<'a>,
    pub(super) place: Cell<Place<'a>>,
    location: Cell<Location<'a>>,
    /// The symbol of each function and string made so far, by its key.
    symbols: RefCell<HashMap<String, String>>,
}

const INTERNAL: (&str, &str) = ("llvm.linkage", "#llvm.linkage<internal>");

impl<'a> Builder<'a> {
    pub fn new(context: &'a Context, module: Op<'a>) -> Self {
        let block = super::blocks(module)[0];
        Self {
            context,
            module,
            place: Cell::new(Place::end_of(block)),
            location: Cell::new(module.location()),
            symbols: RefCell::default(),
        }
    }

    /// Continues in `block`, before `before` or else at its end.
    pub fn move_to(&self, block: Blk<'a>, before: Option<Op<'a>>) {
        let parents = std::iter::successors(block.parent_operation(), |op| op.parent_operation());
        let function = parents.take_while(|&op| op != self.module).last();
        let entry = function.map_or(block, |function| super::blocks(function)[0]);
        self.place.set(Place {
            block,
            before,
            entry,
        });
    }

    /// Continues just before `op`, with its source location.
    pub fn move_before(&self, op: Op<'a>) {
        self.move_to(op.block().expect("the operation is in a block"), Some(op));
        self.location.set(op.location());
    }

    pub(super) fn at<T>(&self, place: Place<'a>, write: impl FnOnce() -> T) -> T {
        let outer = self.place.replace(place);
        let result = write();
        self.place.set(outer);
        result
    }

    /// Writes at the end of `block`, which is nested in the current function.
    pub fn inside<T>(&self, block: Blk<'a>, write: impl FnOnce() -> T) -> T {
        self.at(
            Place {
                block,
                before: None,
                ..self.place.get()
            },
            write,
        )
    }

    pub fn ty(&self, text: &str) -> Type<'a> {
        Type::parse(self.context, text).unwrap_or_else(|| panic!("{text} is a type"))
    }

    pub fn attribute(&self, text: &str) -> Attribute<'a> {
        Attribute::parse(self.context, text).unwrap_or_else(|| panic!("{text} is an attribute"))
    }

    pub fn wrap(&'a self, value: Val<'a>) -> V<'a> {
        V { b: self, value }
    }

    pub fn arguments(&'a self, block: Blk<'a>) -> Vec<V<'a>> {
        super::arguments(block)
            .into_iter()
            .map(|value| self.wrap(value))
            .collect()
    }

    /// Creates an operation. Each region is empty, or one block with the given arguments.
    pub fn create(
        &self,
        name: &str,
        operands: &[V<'a>],
        results: &[Type<'a>],
        attributes: &[(Identifier<'a>, Attribute<'a>)],
        regions: &[Option<Vec<Type<'a>>>],
    ) -> Op<'a> {
        let location = self.location.get();
        let region = |arguments: &Option<Vec<Type<'a>>>| {
            let region = Region::new();
            if let Some(types) = arguments {
                let arguments: Vec<_> = types.iter().map(|&ty| (ty, location)).collect();
                region.append_block(Block::new(&arguments));
            }
            region
        };
        let op = OperationBuilder::new(name, location)
            .add_operands(
                &operands
                    .iter()
                    .map(|operand| operand.value)
                    .collect::<Vec<_>>(),
            )
            .add_results(results)
            .add_attributes(attributes)
            .add_regions_vec(regions.iter().map(region).collect())
            .build()
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let Place { block, before, .. } = self.place.get();
        match before {
            Some(next) => block.insert_operation_before(next, op),
            None => block.append_operation(op),
        }
    }

    pub(super) fn named(&self, texts: &[(&str, &str)]) -> Vec<(Identifier<'a>, Attribute<'a>)> {
        let named = |&(name, text)| (Identifier::new(self.context, name), self.attribute(text));
        texts.iter().map(named).collect()
    }

    /// Creates an operation with one result.
    pub fn op(
        &'a self,
        name: &str,
        operands: &[V<'a>],
        result: Type<'a>,
        attributes: &[(&str, &str)],
    ) -> V<'a> {
        let op = self.create(name, operands, &[result], &self.named(attributes), &[]);
        self.wrap(super::results(op)[0])
    }

    /// Creates an operation without results.
    pub fn effect(&self, name: &str, operands: &[V<'a>], attributes: &[(&str, &str)]) {
        self.create(name, operands, &[], &self.named(attributes), &[]);
    }

    fn top_level(
        &self,
        name: &str,
        symbol: &str,
        attributes: &[(&str, &str)],
        region: Option<Vec<Type<'a>>>,
    ) -> Op<'a> {
        let block = super::blocks(self.module)[0];
        let op = self.at(Place::end_of(block), || {
            self.create(name, &[], &[], &self.named(attributes), &[region])
        });
        super::set_attribute(
            op,
            "sym_name",
            StringAttribute::new(self.context, symbol).into(),
        );
        op
    }

    /// The symbol for `key`, which `define` is asked to define the first time.
    fn once(&self, stem: &str, key: &str, define: impl FnOnce(&str)) -> String {
        let key = format!("{stem} {key}");
        if let Some(symbol) = self.symbols.borrow().get(&key) {
            return symbol.clone();
        }
        let symbol = format!("compass.{stem}.{}", self.symbols.borrow().len());
        self.symbols.borrow_mut().insert(key, symbol.clone());
        define(&symbol);
        symbol
    }

    /// Defines a function that other objects can call.
    pub fn define(
        &'a self,
        symbol: &str,
        inputs: &[Type<'a>],
        body: impl FnOnce(&[V<'a>]) -> Option<V<'a>>,
    ) -> Op<'a> {
        let function = self.top_level("func.func", symbol, &[], Some(inputs.to_vec()));
        let block = super::blocks(function)[0];
        let result = self.at(Place::end_of(block), || {
            let result = body(&self.arguments(block));
            self.effect("func.return", result.as_slice(), &[]);
            result.map(V::ty)
        });
        let ty = FunctionType::new(self.context, inputs, result.as_slice());
        super::set_attribute(
            function,
            "function_type",
            TypeAttribute::new(ty.into()).into(),
        );
        function
    }

    /// Keeps a function out of the object's symbol table.
    pub fn hide(&self, function: Op<'a>) {
        super::set_attribute(function, INTERNAL.0, self.attribute(INTERNAL.1));
    }

    /// Calls a function of this module by name.
    pub fn call(&'a self, symbol: &str, arguments: &[V<'a>]) -> Option<V<'a>> {
        let function = self.lookup(symbol).expect("the callee is defined");
        let ty = super::function_type(function);
        let results: Vec<_> = ty.result(0).into_iter().collect();
        let callee = format!("@{}", StringAttribute::new(self.context, symbol));
        let op = self.create(
            "func.call",
            arguments,
            &results,
            &self.named(&[("callee", &callee)]),
            &[],
        );
        super::results(op).first().map(|&value| self.wrap(value))
    }

    /// Calls a private function, of which there is one for each `stem` and `key`. `body` sees the
    /// function's own arguments, and must use no other values.
    pub fn outlined(
        &'a self,
        stem: &str,
        key: &str,
        arguments: &[V<'a>],
        body: impl FnOnce(&[V<'a>]) -> Option<V<'a>>,
    ) -> Option<V<'a>> {
        let symbol = self.once(stem, key, |symbol| {
            let inputs: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let function = self.define(symbol, &inputs, body);
            self.hide(function);
            super::set_attribute(function, "no_inline", self.attribute("unit"));
        });
        self.call(&symbol, arguments)
    }

    pub fn lookup(&self, symbol: &str) -> Option<Op<'a>> {
        let mut symbols = super::children(super::blocks(self.module)[0]).into_iter();
        symbols.find(|&op| super::symbol(op).as_deref() == Some(symbol))
    }

    /// Calls a function of libc or libomp.
    pub fn external(
        &'a self,
        symbol: &str,
        arguments: &[V<'a>],
        result: Option<Ty>,
    ) -> Option<V<'a>> {
        if self.lookup(symbol).is_none() {
            let inputs: Vec<_> = arguments
                .iter()
                .map(|value| value.ty().to_string())
                .collect();
            let output = result.map_or("void", Ty::text);
            let ty = format!("!llvm.func<{output} ({})>", inputs.join(", "));
            self.top_level("llvm.func", symbol, &[("function_type", &ty)], None);
        }
        let attributes = self.named(&[
            ("callee", &format!("@{symbol}")),
            ("op_bundle_sizes", "array<i32>"),
            (
                "operandSegmentSizes",
                &format!("array<i32: {}, 0>", arguments.len()),
            ),
        ]);
        let results = result.map(|ty| self.ty(ty.text()));
        let op = self.create("llvm.call", arguments, results.as_slice(), &attributes, &[]);
        result.map(|ty| ty.widen(self.wrap(super::results(op)[0])))
    }

    fn global(&'a self, stem: &str, key: &str, attributes: &[(&str, &str)]) -> V<'a> {
        let symbol = self.once(stem, key, |symbol| {
            let attributes = [attributes, &[("linkage", INTERNAL.1)]].concat();
            self.top_level("llvm.mlir.global", symbol, &attributes, None);
        });
        let name = format!("@{symbol}");
        self.op(
            "llvm.mlir.addressof",
            &[],
            self.ty("!llvm.ptr"),
            &[("global_name", &name)],
        )
    }

    /// The address of a C string.
    pub fn string(&'a self, text: &str) -> V<'a> {
        let ty = format!("!llvm.array<{} x i8>", text.len() + 1);
        let value = StringAttribute::new(self.context, &format!("{text}\0")).to_string();
        self.global(
            "text",
            text,
            &[
                ("global_type", &ty),
                ("value", &value),
                ("constant", "unit"),
            ],
        )
    }

    /// The address of eight static bytes, which start as zero.
    pub fn static_word(&'a self, stem: &str, per_thread: bool) -> V<'a> {
        let mut attributes = vec![("global_type", "i64"), ("value", "0 : i64")];
        attributes.extend(per_thread.then_some(("thread_local_", "unit")));
        self.global(stem, "", &attributes)
    }
}
