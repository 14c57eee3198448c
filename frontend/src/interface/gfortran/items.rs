//! Turns each symbol into an item once, and keeps what the item needs and why it cannot be used.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::data::Common;
use super::names::built_in_key;
use super::symbol::{Component, Number, Symbol};
use super::text::Node;
use crate::interface::Record;
use crate::interface::item::{Item, Key};
use crate::interface::value::GFORTRAN;

/// How many items may wait for one another.
const MAX_DEPTH: usize = 200;

pub struct Translator<'t> {
    symbols: HashMap<Number, Symbol<'t>>,
    pub is_format_15: bool,
    /// The block of each variable that is in one.
    pub commons: HashMap<Number, Rc<Common>>,
    pub equivalenced: HashSet<Number>,
    done: BTreeMap<Key, (Rc<Item>, Rc<Record>)>,
    open: Vec<Draft>,
}

/// An item that is being made.
pub struct Draft {
    pub key: Key,
    needs: Vec<Key>,
    refusal: Option<String>,
    /// Those of a function whose caller works out the size of its result. Other bounds that vary are left out.
    pub dummies: Option<Vec<Number>>,
}

impl<'t> Translator<'t> {
    pub fn new(table: &'t [Node<'t>], is_format_15: bool) -> Option<Self> {
        Some(Translator {
            symbols: table.chunks(Symbol::NODES).map(Symbol::read).collect::<Option<_>>()?,
            is_format_15,
            commons: HashMap::new(),
            equivalenced: HashSet::new(),
            done: BTreeMap::new(),
            open: Vec::new(),
        })
    }

    pub fn records(self) -> BTreeMap<Key, Rc<Record>> {
        self.done.into_iter().map(|(key, (_, record))| (key, record)).collect()
    }

    pub fn symbol(&self, number: Number) -> Option<Symbol<'t>> {
        self.symbols.get(&number).copied()
    }

    pub fn component_numbered(&self, number: Number) -> Option<Component<'t>> {
        self.symbols
            .values()
            .flat_map(|it| it.components)
            .filter_map(Component::read)
            .find(|it| it.number == number)
    }

    /// None for what is in accc's own modules.
    pub fn made(&self, key: &Key) -> Option<Rc<Item>> {
        Some(self.done.get(key)?.0.clone())
    }

    pub fn draft(&mut self) -> &mut Draft {
        self.open.last_mut().expect("only an item has parts")
    }

    /// Makes the use of the current item an error. The first reason stays.
    pub fn refuse(&mut self, why: String) {
        self.draft().refusal.get_or_insert(why);
    }

    pub fn is_refused(&mut self) -> bool {
        self.draft().refusal.is_some()
    }

    /// The key of something without a module, which the current item declares.
    pub fn inner_key(&mut self, name: &str) -> Key {
        let outer = &self.draft().key;
        Key::new(outer.module(), &format!("{}/{name}", outer.name()))
    }

    pub fn item(&mut self, number: Number) -> Option<Key> {
        let symbol = self.symbol(number)?;
        let name = symbol.name.to_ascii_lowercase();
        if symbol.module == "__iso_c_binding" && matches!(symbol.name, "C_ptr" | "C_funptr") {
            return Some(built_in_key("iso_c_binding", &name));
        }
        let key = match symbol.module {
            "" if !self.open.is_empty() => self.inner_key(&name),
            module => Key::new(&format!("{GFORTRAN}{module}"), &name),
        };
        self.make(key, |this| match symbol.attributes.flavor {
            _ if symbol.is_type() => this.derived_type(&symbol).map(Item::Type),
            _ if symbol.attributes.has("INTRINSIC") => Some(Item::Intrinsic(name)),
            _ if symbol.is_procedure() && !symbol.attributes.has("PROC_POINTER") => {
                this.procedure(number).map(Item::Procedure)
            }
            "PARAMETER" => this.constant(&symbol),
            "NAMELIST" => this.namelist(&symbol),
            _ => this.variable(number),
        })
    }

    /// The item that asks for this one needs it, and cannot be used if this cannot.
    pub fn make(&mut self, key: Key, item: impl FnOnce(&mut Self) -> Option<Item>) -> Option<Key> {
        if !self.done.contains_key(&key) {
            if self.open.len() > MAX_DEPTH || self.open.iter().any(|it| it.key == key) {
                return None;
            }
            self.open.push(Draft { key: key.clone(), needs: Vec::new(), refusal: None, dummies: None });
            let (item, draft) = (item(self), self.open.pop()?);
            let item = item?;
            let record = Record::new(&item, draft.needs).with_refusal(draft.refusal);
            self.done.insert(key.clone(), (item.into(), record.into()));
        }
        if let Some(outer) = self.open.last_mut() {
            outer.refusal = outer.refusal.take().or_else(|| self.done[&key].1.refusal.clone());
            outer.needs.extend((!outer.needs.contains(&key)).then(|| key.clone()));
        }
        Some(key)
    }

    /// Starts the link names that accc makes for the current item.
    pub fn own_link_name(&mut self, letter: char) -> String {
        let key = &self.draft().key;
        format!("_AG{}{letter}{}", key.gfortran_module().unwrap_or_default(), key.name().replace('/', "."))
    }
}
