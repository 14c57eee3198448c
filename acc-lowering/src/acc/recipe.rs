//! The recipes that say, for other readers of the IR, how private data is made and combined.

use super::part::bounds_type;
use super::private::Sharing;
use super::*;
use crate::fortran::values::numeric::{combine, identity};

fn keyword(operator: ReduceOp) -> &'static str {
    match operator {
        ReduceOp::Add => "add",
        ReduceOp::Multiply => "mul",
        ReduceOp::Max | ReduceOp::Greater => "max",
        ReduceOp::Min | ReduceOp::Less => "min",
        ReduceOp::Iand => "iand",
        ReduceOp::Ior => "ior",
        ReduceOp::Ieor => "xor",
        ReduceOp::And => "land",
        ReduceOp::Or => "lor",
        ReduceOp::Eqv => "eqv",
        ReduceOp::Neqv => "neqv",
    }
}

/// The symbol of the recipe for one `element`, or with `bounded` for as many as the clause's bounds say.
pub(super) fn symbol(
    this: &mut Lowering,
    sharing: Sharing,
    ty: Type,
    element: IrType,
    bounded: bool,
) -> Lowered<Attribute> {
    let operator =
        if let Sharing::Reduction(operator) = sharing { Some(operator.with_any_nan()) } else { None };
    let spelled = element.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let words = [Some(sharing.name()), operator.map(keyword), Some(&spelled), bounded.then_some("array")];
    let name = words.into_iter().flatten().collect::<Vec<_>>().join(".");
    if this.module.symbol(&name).is_some() {
        return Ok(Attribute::symbol(&name));
    }
    let kind = format!("acc.{}.recipe", sharing.name());
    let operator_attribute =
        operator.map(|it| Attribute::parse(&format!("#acc.reduction_operator<{}>", keyword(it))));
    let recipe = (this.module.builder(this.b.location()).op(&kind))
        .attribute("sym_name", Attribute::string(&name))
        .attribute("type", Attribute::of_type(IrType::ptr()))
        .optional_attribute("reductionOperator", operator_attribute)
        .regions(if sharing == Sharing::Private { 2 } else { 3 })
        .build();
    this.module.add(recipe);
    let open = |b: Builder, region: usize| {
        let mut parameters = vec![IrType::ptr(); region + 1];
        parameters.extend(bounded.then(bounds_type));
        let block = recipe.region(region).add_block(&parameters);
        let b = b.within(block);
        let extent = |bounds| b.to_i64(b.op("acc.get_extent").operands(&[bounds]).value(IrType::index()));
        (block, if bounded { extent(block.argument(region + 1)) } else { b.i64(1) })
    };
    let at = |this: &Lowering, address, index| this.place_at(ty, this.b.element(element, address, index));

    let (block, count) = open(this.b, 0);
    let (private, end) = this.inside(block, |this| {
        let private = this.b.alloca_many(element, count, None);
        if let Some(operator) = operator {
            this.repeat(count, |this, index| {
                let identity = identity(this, operator, ty);
                at(this, private, index).store(this.b, identity);
                Ok(())
            })?;
        }
        Ok(private)
    })?;
    end.op("acc.yield").operands(&[private]).build();

    if let Some(operator) = operator {
        let (block, count) = open(this.b, 1);
        let combine = |this: &mut Lowering, index| {
            let [total, share] = [0, 1].map(|side| at(this, block.argument(side), index));
            let (x, y) = (total.load(this.b), share.load(this.b));
            let combined = combine(this.site(), operator, ty, x, y);
            total.store(this.b, combined);
            Ok(())
        };
        let ((), end) = this.inside(block, |this| this.repeat(count, combine))?;
        end.op("acc.yield").operands(&[block.argument(0)]).build();
    } else if sharing == Sharing::Firstprivate {
        let (block, count) = open(this.b, 1);
        let b = this.b.within(block);
        b.copy_bytes(block.argument(1), block.argument(0), b.mul(count, b.i64(element.size() as i64)));
        b.op("acc.terminator").build();
    }
    Ok(Attribute::symbol(&name))
}
