//! The llvm dialect's attributes for debuggers. MLIR's C interface can make only some of them, so they are written as
//! text, each under an alias, and parsed together.

use accc_ir::{Attribute, Error, Module};
use std::collections::HashMap;
use std::fmt::{self, Write};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node(pub(super) usize);

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#n{}", self.0)
    }
}

#[derive(Default)]
pub(super) struct Metadata {
    text: String,
    nodes: HashMap<String, Node>,
    distinct: usize,
}

impl Metadata {
    /// `#llvm.di_{kind}<{fields}>`.
    pub(super) fn node(&mut self, kind: &str, fields: impl fmt::Display) -> Node {
        let next = Node(self.nodes.len());
        *self.nodes.entry(format!("#llvm.di_{kind}<{fields}>")).or_insert_with_key(|text| {
            _ = writeln!(self.text, "{next} = {text}");
            next
        })
    }

    /// Of DWARF's operations, without their `DW_OP_`.
    pub(super) fn expression(&mut self, operations: &[&str]) -> Node {
        let list = list(operations.iter().map(|it| format!("DW_OP_{it}")));
        self.node("expression", if list.is_empty() { list } else { format!("[{list}]") })
    }

    pub(super) fn new_identity(&mut self) -> String {
        self.distinct += 1;
        format!("distinct[{}]<>", self.distinct)
    }

    /// Each node's attribute, at its number.
    pub(super) fn parse(self) -> Result<Vec<Attribute>, Error> {
        const NAME: &str = "accc.nodes";
        let all = list((0..self.nodes.len()).map(Node));
        let text = format!("{}module attributes {{{NAME} = [{all}]}} {{}}", self.text);
        let module = Module::parse(text.as_bytes(), "debug information")?;
        Ok(module.op().attribute(NAME).map(Attribute::elements).unwrap_or_default())
    }
}

pub(super) fn quoted(text: &str) -> Attribute {
    Attribute::string(text)
}

pub(super) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

/// A field that comes after others, if it has a value.
pub(super) fn optional(name: &str, value: Option<impl fmt::Display>) -> String {
    value.map(|it| format!(", {name} = {it}")).unwrap_or_default()
}
