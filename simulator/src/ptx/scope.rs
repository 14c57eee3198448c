//! What the names in a function stand for.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{CODE_START, Function, Preset, Register, Result, Source};

#[derive(Clone)]
pub(super) enum Symbol {
    Register(Register),
    /// A variable of the module.
    Address(u64),
    Preset(Preset),
    Parameter(Range<usize>),
    Function(usize),
    /// `.branchtargets`.
    Labels(Vec<usize>),
}

pub(super) type Symbols = FxHashMap<String, Symbol>;

pub(super) struct Scope<'a> {
    pub(super) function: Function,
    module: &'a Symbols,
    /// Innermost last, each with the end of the parameter space in use.
    blocks: Vec<(Symbols, usize)>,
    labels: FxHashMap<String, usize>,
    constants: FxHashMap<u64, usize>,
    /// The flag of `add.cc` and its like.
    pub(super) carry: Register,
}

impl<'a> Scope<'a> {
    pub(super) fn new(module: &'a Symbols) -> Self {
        Self {
            function: Function { registers: 1, ..Function::default() },
            module,
            blocks: vec![Default::default()],
            labels: FxHashMap::default(),
            constants: FxHashMap::default(),
            carry: 0,
        }
    }

    pub(super) fn open_block(&mut self) {
        self.blocks.push((Symbols::default(), self.blocks.last().map_or(0, |block| block.1)));
    }

    /// Returns whether that was the function's body.
    pub(super) fn close_block(&mut self) -> bool {
        self.blocks.pop();
        self.blocks.len() == 1
    }

    pub(super) fn define(&mut self, name: &str, symbol: Symbol) {
        self.blocks.last_mut().map(|block| block.0.insert(name.to_owned(), symbol));
    }

    pub(super) fn new_register(&mut self) -> Register {
        self.function.registers += 1;
        self.function.registers - 1
    }

    pub(super) fn define_parameter(&mut self, name: &str, bytes: usize, alignment: usize) -> Range<usize> {
        let start = self.blocks.last().map_or(0, |block| block.1).next_multiple_of(alignment);
        self.blocks.last_mut().into_iter().for_each(|block| block.1 = start + bytes);
        self.function.parameter_bytes = self.function.parameter_bytes.max(start + bytes);
        self.define(name, Symbol::Parameter(start..start + bytes));
        start..start + bytes
    }

    pub(super) fn define_local(&mut self, name: &str, bytes: usize, alignment: usize) {
        let start = self.function.local_bytes.next_multiple_of(alignment);
        self.function.local_bytes = start + bytes;
        self.define(name, Symbol::Preset(Preset::Local(start)));
    }

    pub(super) fn find(&self, name: &str) -> Result<Symbol> {
        let declared =
            self.blocks.iter().rev().find_map(|block| block.0.get(name)).or_else(|| self.module.get(name));
        let symbol = declared.cloned().or_else(|| special_register(name).map(Symbol::Preset));
        symbol.ok_or_else(|| format!("`{name}` is not declared"))
    }

    /// Labels are numbered as they are first met.
    pub(super) fn label(&mut self, name: &str) -> usize {
        let next = self.labels.len();
        *self.labels.entry(name.to_owned()).or_insert(next)
    }

    pub(super) fn constant(&mut self, value: u64) -> Source {
        let rows = &mut self.function.constants;
        Source::Constant(*self.constants.entry(value).or_insert_with(|| {
            rows.push(std::array::from_fn(|_| Cell::new(value)));
            rows.len() - 1
        }))
    }

    /// A register's value, or the address of anything else.
    pub(super) fn value(&mut self, name: &str) -> Result<Source> {
        Ok(match self.find(name)? {
            Symbol::Register(register) => Source::Register(register),
            Symbol::Address(address) => self.constant(address),
            Symbol::Function(index) => self.constant(CODE_START + index as u64),
            Symbol::Preset(preset) => {
                let known = self.function.presets.iter().find(|known| known.1 == preset).map(|known| known.0);
                Source::Register(known.unwrap_or_else(|| {
                    let register = self.new_register();
                    self.function.presets.push((register, preset));
                    register
                }))
            }
            Symbol::Parameter(_) | Symbol::Labels(_) => return Err(format!("`{name}` is not a value")),
        })
    }
}

fn special_register(name: &str) -> Option<Preset> {
    let Some((name, axis)) = name.split_once('.') else { return (name == "%laneid").then_some(Preset::Lane) };
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
    Some(match name {
        "%tid" => Preset::Thread(axis),
        "%ntid" => Preset::BlockSize(axis),
        "%ctaid" => Preset::Block(axis),
        "%nctaid" => Preset::GridSize(axis),
        _ => return None,
    })
}
