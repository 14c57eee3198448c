//! Bounds and lengths. gfortran has a function's caller work out those of its result.

use super::items::Translator;
use super::symbol::{Expression, Number};
use super::text::Node;
use crate::interface::item::Bound;
use crate::tree::BinaryOp;

/// Each takes its arguments in one order, here and in gfortran.
const INTRINSICS: &str = "abs count dim iand index int ior ishft lbound len len_trim max maxval min minval mod modulo product size sum ubound";

impl<'t> Translator<'t> {
    pub fn bound(&mut self, name: &str, node: &'t Node<'t>) -> Bound {
        if let Some(value) = Expression::read(node).and_then(|it| it.integer()?.try_into().ok()) {
            return Bound::Constant(value);
        }
        if self.draft().dummies.is_none() {
            return Bound::Computed;
        }
        self.expression(node).unwrap_or_else(|| {
            self.refuse(format!(
                "its caller must work out the size of `{name}`, from an expression that accc cannot read"
            ));
            Bound::Computed
        })
    }

    /// None if accc has no way to store it.
    fn expression(&mut self, node: &'t Node<'t>) -> Option<Bound> {
        let expression = Expression::read(node)?;
        let binary = |operator, left, right| Some(Bound::Binary(operator, Box::new((left, right))));
        match (expression.form, expression.parts) {
            ("CONSTANT", _) => Some(Bound::Constant(expression.integer()?.try_into().ok()?)),
            ("OP", [operator, left, right, ..]) => {
                let left = self.expression(left)?;
                let operator = match operator.word()? {
                    "UPLUS" | "PARENTHESES" => return Some(left),
                    "UMINUS" => return binary(BinaryOp::Subtract, Bound::Constant(0), left),
                    "PLUS" => BinaryOp::Add,
                    "MINUS" => BinaryOp::Subtract,
                    "TIMES" => BinaryOp::Multiply,
                    "DIVIDE" => BinaryOp::Divide,
                    "POWER" => BinaryOp::Power,
                    _ => return None,
                };
                binary(operator, left, self.expression(right)?)
            }
            ("VARIABLE", [symbol, steps, ..]) => {
                let number = symbol.number()?;
                let base = match self.draft().dummies.as_ref()?.iter().position(|&it| it == number) {
                    Some(position) => Bound::Dummy(position),
                    None => {
                        self.symbol(number)
                            .filter(|it| it.attributes.flavor == "VARIABLE" && !it.module.is_empty())?;
                        Bound::Variable(self.item(number)?)
                    }
                };
                steps.list()?.iter().try_fold(base, |base, step| self.step(base, step))
            }
            ("FUNCTION", [symbol, arguments, rest @ ..]) => {
                self.call(symbol.number()?, arguments.list()?, rest)
            }
            _ => None,
        }
    }

    fn step(&mut self, base: Bound, step: &'t Node<'t>) -> Option<Bound> {
        match step.list()? {
            [Node::Word("ARRAY"), subscripts] => match subscripts.list()? {
                [Node::Word("FULL"), ..] => Some(base),
                [Node::Word("ELEMENT"), rank, rest @ ..] => {
                    let indices = rest.get(..rank.number()?)?.iter().map(|it| self.expression(it));
                    Some(Bound::Element(Box::new(base), indices.collect::<Option<_>>()?))
                }
                _ => None,
            },
            [Node::Word("COMPONENT"), _, component] => {
                let found = self.component_numbered(component.number()?)?.declaration;
                (!found.attributes.has("POINTER"))
                    .then(|| Bound::Component(Box::new(base), found.name.into()))
            }
            _ => None,
        }
    }

    /// `choice` says what gfortran has resolved the name to.
    fn call(&mut self, named: Number, arguments: &'t [Node<'t>], choice: &[Node]) -> Option<Bound> {
        let function = self.symbol(named)?;
        let values = arguments.iter().map(|argument| argument.list()?.get(1)).collect::<Option<Vec<_>>>()?;
        let given = values.iter().rposition(|it| Expression::read(it).is_some()).map_or(0, |last| last + 1);
        let arguments = values[..given].iter().map(|it| self.expression(it)).collect::<Option<Vec<_>>>()?;
        if let [_, Node::Word("1"), specific, ..] = choice {
            let specific = specific.number()?;
            self.symbol(specific)
                .filter(|it| it.is_procedure() && !it.module.is_empty() && !it.attributes.has("DUMMY"))?;
            return Some(Bound::Call(self.item(specific)?, arguments));
        }
        match function.name {
            _ if function.module != "(intrinsic)" && !function.attributes.has("INTRINSIC") => None,
            name if let Some((_, to)) =
                name.strip_prefix("__convert_i").and_then(|it| it.split_once("_i")) =>
            {
                let kind = Bound::Constant(to.parse().ok()?);
                Some(Bound::Intrinsic("int".into(), arguments.into_iter().take(1).chain([kind]).collect()))
            }
            name => {
                INTRINSICS.split(' ').any(|it| it == name).then(|| Bound::Intrinsic(name.into(), arguments))
            }
        }
    }
}
