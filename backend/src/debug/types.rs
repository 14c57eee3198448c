//! A unit's types as DWARF has them.

use super::metadata::{Metadata, Node, list, optional, quoted};
use accc_ir::debug::{Descriptor, Dimension, Encoding, Member, Number, Shape, Type, Unit};
use std::collections::HashMap;

/// MLIR spells a circle of records as a tree, whose leaves point back to the records around them. What has such a leaf
/// means nothing outside that tree, and is made anew for the next.
#[derive(Default)]
pub(super) struct Types {
    /// Each with the depth of the outermost open record that it points back to.
    known: HashMap<usize, (Node, Option<usize>)>,
    /// The records whose members are being made, with their identities.
    open: Vec<(usize, String)>,
    /// Those of the known ones that point back.
    provisional: Vec<usize>,
}

fn outermost(a: Option<usize>, b: Option<usize>) -> Option<usize> {
    a.into_iter().chain(b).min()
}

impl Types {
    pub(super) fn node(&mut self, text: &mut Metadata, unit: &Unit, index: usize) -> Node {
        self.visit(text, unit, index).0
    }

    fn visit(&mut self, text: &mut Metadata, unit: &Unit, index: usize) -> (Node, Option<usize>) {
        if let Some(&known) = self.known.get(&index) {
            return known;
        }
        if let Some(depth) = self.open.iter().position(|it| it.0 == index) {
            let fields = format!("recId = {}, isRecSelf = true", self.open[depth].1);
            return (text.node("composite_type", fields), Some(depth));
        }
        let made = match &unit.types[index] {
            Type::Basic { name, bytes, encoding } => (basic(text, name, *bytes, *encoding), None),
            &Type::Text { bytes } => (string(text, bytes), None),
            Type::Pointer(None) => (pointer(text, None), None),
            &Type::Pointer(Some(target)) => {
                let (target, depth) = self.visit(text, unit, target);
                (pointer(text, Some(target)), depth)
            }
            Type::ProcedurePointer => {
                let procedure = text.node("subroutine_type", "types = #llvm.di_null_type");
                (pointer(text, Some(procedure)), None)
            }
            Type::Record { name, bytes, members } => self.record(text, unit, index, (name, *bytes), members),
            Type::Array { element, shape, descriptor } => {
                let (element, depth) = self.visit(text, unit, *element);
                (array(text, element, shape, *descriptor), depth)
            }
        };
        self.provisional.extend(made.1.map(|_| index));
        self.known.insert(index, made);
        made
    }

    fn record(
        &mut self,
        text: &mut Metadata,
        unit: &Unit,
        index: usize,
        (name, bytes): (&str, u64),
        members: &[Member],
    ) -> (Node, Option<usize>) {
        let (depth, earlier, identity) = (self.open.len(), self.provisional.len(), text.new_identity());
        self.open.push((index, identity.clone()));
        let (mut elements, mut reach) = (Vec::new(), None);
        for Member { name, offset, ty } in members {
            let (ty, back) = self.visit(text, unit, *ty);
            let tag = if name.is_some() { "member" } else { "inheritance" };
            let (name, offset) = (optional("name", name.as_deref().map(quoted)), 8 * offset);
            elements.push(text.node(
                "derived_type",
                format!("tag = DW_TAG_{tag}{name}, baseType = {ty}, offsetInBits = {offset}"),
            ));
            reach = outermost(reach, back);
        }
        self.open.pop();
        let reach = reach.filter(|&it| it < depth);
        if reach.is_none() {
            self.provisional.drain(earlier..).for_each(|it| _ = self.known.remove(&it));
        }
        let elements = optional("elements", (!elements.is_empty()).then(|| list(elements)));
        let (name, bits) = (quoted(name), 8 * bytes);
        let fields = format!(
            "recId = {identity}, tag = DW_TAG_structure_type, name = {name}, sizeInBits = {bits}{elements}"
        );
        (text.node("composite_type", fields), reach)
    }
}

fn basic(text: &mut Metadata, name: &str, bytes: u64, encoding: Encoding) -> Node {
    let encoding = match encoding {
        Encoding::Integer => "signed",
        Encoding::Real => "float",
        Encoding::Complex => "complex_float",
        Encoding::Logical => "boolean",
        Encoding::Character => "unsigned_char",
    };
    let (name, bits) = (quoted(name), 8 * bytes);
    text.node(
        "basic_type",
        format!("tag = DW_TAG_base_type, name = {name}, sizeInBits = {bits}, encoding = DW_ATE_{encoding}"),
    )
}

fn pointer(text: &mut Metadata, target: Option<Node>) -> Node {
    text.node(
        "derived_type",
        format!("tag = DW_TAG_pointer_type{}, sizeInBits = 64", optional("baseType", target)),
    )
}

/// The first word of a descriptor.
fn data_address(text: &mut Metadata) -> Node {
    text.expression(&["push_object_address", "deref"])
}

fn string(text: &mut Metadata, bytes: Number) -> Node {
    let length = match bytes {
        Number::Constant(bytes) => format!("sizeInBits = {}", 8 * bytes),
        Number::Field { offset, .. } => {
            let length = text.expression(&["push_object_address", &format!("plus_uconst({offset})")]);
            format!("stringLengthExp = {length}, stringLocationExp = {}", data_address(text))
        }
    };
    text.node("string_type", format!(r#"tag = DW_TAG_string_type, name = "", {length}"#))
}

/// With a `step`, the debugger has put the number of a dimension on the stack.
fn number(text: &mut Metadata, number: Number, step: Option<u64>) -> String {
    let (offset, unit) = match number {
        Number::Constant(value) if step.is_some() => {
            return text.expression(&[&format!("consts({value})")]).to_string();
        }
        Number::Constant(value) => return format!("{value} : i64"),
        Number::Field { offset, unit } => (format!("plus_uconst({offset})"), unit),
    };
    let (scale, divisor) = (format!("constu({})", step.unwrap_or_default()), format!("constu({unit})"));
    let mut operations = vec!["push_object_address"];
    operations.extend(step.iter().flat_map(|_| ["over", &scale, "mul", "plus"]));
    operations.extend([&offset, "deref"]);
    operations.extend([&divisor, "div"].into_iter().filter(|_| unit > 1));
    text.expression(&operations).to_string()
}

fn subrange(text: &mut Metadata, Dimension { lower, extent, stride }: Dimension, step: Option<u64>) -> Node {
    let [count, stride] = [("count", extent), ("stride", stride)]
        .map(|(name, value)| optional(name, value.map(|it| number(text, it, step))));
    let fields = format!("lowerBound = {}{count}{stride}", number(text, lower, step));
    text.node(if step.is_some() { "generic_subrange" } else { "subrange" }, fields)
}

fn array(text: &mut Metadata, element: Node, shape: &Shape, descriptor: Option<Descriptor>) -> Node {
    let (rank, dimensions) = match *shape {
        Shape::Dimensions(ref all) => (None, list(all.iter().map(|&it| subrange(text, it, None)))),
        Shape::AnyRank { rank, first, step } => {
            let rank =
                text.expression(&["push_object_address", &format!("plus_uconst({rank})"), "deref_size(1)"]);
            (Some(rank), subrange(text, first, Some(step)).to_string())
        }
    };
    let mut has_data =
        |name| optional(name, Some(text.expression(&["push_object_address", "deref", "lit0", "ne"])));
    let state = match descriptor {
        Some(Descriptor::Unallocated) => has_data("allocated"),
        Some(Descriptor::Disassociated) => has_data("associated"),
        _ => String::new(),
    };
    let (data, rank) =
        (optional("dataLocation", descriptor.map(|_| data_address(text))), optional("rank", rank));
    let fields =
        format!("tag = DW_TAG_array_type, baseType = {element}{data}{rank}{state}, elements = {dimensions}");
    text.node("composite_type", fields)
}
