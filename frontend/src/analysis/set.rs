//! Sets of variables that are cheap to copy and to combine, since liveness does both at every branch.

use std::collections::BTreeMap;
use std::ops::{BitAnd, BitOr, Sub};

use cranelift_entity::EntityRef;

use crate::tree::VarId;

/// A word for each 64 variables of which it has any. Those of one procedure are mostly neighbours.
#[derive(Clone, Default)]
pub(crate) struct Set(BTreeMap<usize, u64>);

fn position(variable: VarId) -> (usize, u64) {
    (variable.index() / 64, 1 << (variable.index() % 64))
}

impl Set {
    pub fn new() -> Set {
        Set::default()
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(&index).copied().unwrap_or(0)
    }

    pub fn contains(&self, variable: &VarId) -> bool {
        let (index, bit) = position(*variable);
        self.word(index) & bit != 0
    }

    pub fn remove(&mut self, variable: &VarId) {
        let (index, bit) = position(*variable);
        self.0.entry(index).and_modify(|word| *word &= !bit);
    }

    pub fn include(&mut self, other: &Set) {
        other.0.iter().for_each(|(&index, word)| *self.0.entry(index).or_default() |= word);
    }

    pub fn is_subset(&self, other: &Set) -> bool {
        self.0.iter().all(|(&index, word)| word & !other.word(index) == 0)
    }

    fn masked(&self, mask: impl Fn(usize) -> u64) -> Set {
        Set(self.0.iter().map(|(&index, word)| (index, word & mask(index))).filter(|it| it.1 != 0).collect())
    }
}

impl Extend<VarId> for Set {
    fn extend<T: IntoIterator<Item = VarId>>(&mut self, variables: T) {
        variables.into_iter().map(position).for_each(|(index, bit)| *self.0.entry(index).or_default() |= bit);
    }
}

impl FromIterator<VarId> for Set {
    fn from_iter<T: IntoIterator<Item = VarId>>(variables: T) -> Set {
        let mut set = Set::new();
        set.extend(variables);
        set
    }
}

impl BitOr for &Set {
    type Output = Set;

    fn bitor(self, other: &Set) -> Set {
        let mut union = self.clone();
        union.include(other);
        union
    }
}

impl BitAnd for &Set {
    type Output = Set;

    fn bitand(self, other: &Set) -> Set {
        self.masked(|index| other.word(index))
    }
}

impl Sub for &Set {
    type Output = Set;

    fn sub(self, other: &Set) -> Set {
        self.masked(|index| !other.word(index))
    }
}
