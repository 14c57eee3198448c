//! An opcode's modifiers. Each must be taken, or the instruction is unknown.

use super::Type;

pub(super) struct Opcode<'a> {
    pub(super) name: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        Self { name: parts.next().unwrap_or_default(), modifiers: parts.collect() }
    }

    /// The first modifier to which `meaning` gives one.
    pub(super) fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let position = self.modifiers.iter().position(|modifier| meaning(modifier).is_some())?;
        meaning(self.modifiers.remove(position))
    }

    pub(super) fn take_any(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.take_with(|modifier| wanted.contains(&modifier).then_some(modifier))
    }

    pub(super) fn take(&mut self, wanted: &str) -> bool {
        self.take_any(&[wanted]).is_some()
    }

    pub(super) fn take_type(&mut self) -> Option<Type> {
        self.take_with(Type::named)
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.modifiers.is_empty()
    }
}
