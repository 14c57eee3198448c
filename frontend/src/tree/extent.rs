//! The extents of an expression, as far as they are known before it runs.

use super::{
    ASSUMED_RANK, Bounds, Designator, ExprId, ExprKind, Intrinsic, IntrinsicClass, Item, Program, Shape,
    Step, Subscript, Value,
};

/// How many times a loop from `start` to `end` runs.
pub fn trip_count(start: i64, end: i64, step: i64) -> Option<i64> {
    let count = (i128::from(end) - i128::from(start) + i128::from(step)).checked_div(step.into())?;
    i64::try_from(count.max(0)).ok()
}

impl Program {
    /// One entry for each dimension; none for a scalar or an assumed rank.
    pub fn known_extents(&self, expr: ExprId) -> Vec<Option<i64>> {
        let rank = self[expr].rank;
        if rank == 0 || rank == ASSUMED_RANK {
            return Vec::new();
        }
        let mut extents = match &self[expr].kind {
            ExprKind::Constant(value) => value.extents().iter().copied().map(Some).collect(),
            ExprKind::Designator(designator) => self.designator_extents(designator),
            ExprKind::Array { items, .. } => vec![self.item_count(items)],
            ExprKind::Call(call) if !self.interface(call).elemental => self
                .interface(call)
                .result
                .map_or(Vec::new(), |result| self.declared_extents(&self[result].shape)),
            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.class() != IntrinsicClass::Elemental => {
                self.intrinsic_extents(*intrinsic, arguments).unwrap_or_default()
            }
            elemental => {
                let mut extents = vec![None; rank.into()];
                elemental.for_each_child(&mut |operand| {
                    if extents.contains(&None) {
                        extents
                            .iter_mut()
                            .zip(self.known_extents(operand))
                            .for_each(|(all, one)| *all = all.or(one));
                    }
                });
                extents
            }
        };
        extents.resize(rank.into(), None);
        extents
    }

    pub fn known_size(&self, expr: ExprId) -> Option<i64> {
        let extents = (self[expr].rank != ASSUMED_RANK).then(|| self.known_extents(expr))?;
        extents.into_iter().try_fold(1i64, |size, extent| size.checked_mul(extent?))
    }

    /// The constant ones among a declaration's lower and upper bounds.
    pub fn known_bounds(&self, shape: &Shape) -> Vec<(Option<i64>, Option<i64>)> {
        let explicit = |bounds: &Bounds| (self.integer(bounds.lower), self.integer(bounds.upper));
        match shape {
            Shape::Scalar | Shape::AssumedRank => Vec::new(),
            Shape::Explicit(bounds) => bounds.iter().map(explicit).collect(),
            Shape::Assumed(lower) => lower.iter().map(|&lower| (self.integer(lower), None)).collect(),
            Shape::AssumedSize { leading, last_lower } => {
                leading.iter().map(explicit).chain([(self.integer(*last_lower), None)]).collect()
            }
            Shape::Deferred(rank) => vec![(None, None); (*rank).into()],
        }
    }

    fn declared_extents(&self, shape: &Shape) -> Vec<Option<i64>> {
        self.known_bounds(shape).into_iter().map(|(lower, upper)| trip_count(lower?, upper?, 1)).collect()
    }

    fn designator_extents(&self, designator: &Designator) -> Vec<Option<i64>> {
        let mut shape = &self[designator.base].shape;
        for step in &designator.steps {
            match step {
                Step::Element(_) => shape = &Shape::Scalar,
                Step::Section(subscripts) => {
                    let given =
                        |bound: Option<ExprId>, default| bound.map_or(default, |bound| self.integer(bound));
                    let extent = |(subscript, (low, high)): (&Subscript, _)| match *subscript {
                        Subscript::Index(_) => None,
                        Subscript::Vector(indices) => Some(self.known_size(indices)),
                        Subscript::Range { lower, upper, stride } => {
                            let parts = given(lower, low).zip(given(upper, high)).zip(given(stride, Some(1)));
                            Some(parts.and_then(|((lower, upper), stride)| trip_count(lower, upper, stride)))
                        }
                    };
                    return subscripts.iter().zip(self.known_bounds(shape)).filter_map(extent).collect();
                }
                Step::Component { of, index } if shape.rank() == 0 => {
                    shape = &self[*of].components[*index].shape
                }
                _ => break,
            }
        }
        self.declared_extents(shape)
    }

    fn item_count(&self, items: &[Item]) -> Option<i64> {
        items.iter().try_fold(0i64, |count, item| {
            count.checked_add(match item {
                Item::Value(value) => self.known_size(*value)?,
                Item::ImpliedDo { control, items } => {
                    let trips = trip_count(
                        self.integer(control.start)?,
                        self.integer(control.end)?,
                        self.integer(control.step)?,
                    )?;
                    trips.checked_mul(self.item_count(items)?)?
                }
            })
        })
    }

    fn intrinsic_extents(
        &self,
        intrinsic: Intrinsic,
        arguments: &[Option<ExprId>],
    ) -> Option<Vec<Option<i64>>> {
        let named = |keyword| *arguments.get(intrinsic.position(keyword)?)?;
        let first = (*arguments.first()?)?;
        let mut extents = self.known_extents(first);
        let dimension = named("dim").map(|dim| usize::try_from(self.integer(dim)?.checked_sub(1)?).ok());
        match intrinsic {
            Intrinsic::Cshift | Intrinsic::Eoshift => {}
            Intrinsic::Transpose => extents.reverse(),
            Intrinsic::Unpack => extents = self.known_extents(named("mask")?),
            Intrinsic::Pack => extents = self.known_extents(named("vector")?),
            Intrinsic::Transfer => extents = vec![self.integer(named("size")?).map(|size| size.max(0))],
            Intrinsic::Reshape => {
                let extent = |value: &Value| {
                    if let Value::Integer(it) = value { i64::try_from(*it).ok() } else { None }
                };
                extents = self.constant(named("shape")?)?.elements().iter().map(extent).collect();
            }
            Intrinsic::Spread => {
                let copies = self.integer(named("ncopies")?).map(|copies| copies.max(0));
                extents.insert(dimension?.filter(|&it| it <= extents.len())?, copies);
            }
            Intrinsic::Matmul => {
                extents.pop();
                extents.extend(self.known_extents(named("matrix_b")?).into_iter().skip(1));
            }
            _ if let Some(dimension) = dimension => {
                _ = extents.remove(dimension.filter(|&it| it < extents.len())?)
            }
            // What is left gives one value for each dimension of its argument.
            _ => extents = vec![(self[first].rank != ASSUMED_RANK).then_some(extents.len() as i64)],
        }
        Some(extents)
    }
}
