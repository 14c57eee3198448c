//! What a module exports, resolved, and the files that hold it.
//!
//! An interface has the module's public names and every item that they lead to, whichever module declares it. An item
//! stays text until a program asks for it, and goes from one module's file into another's as that text.

pub mod file;
pub mod format_1;
pub mod gfortran;
pub mod item;
pub mod json;
pub mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::tree::Effects;
use item::{Amendment, Item, Key};
use json::{decode, encode};

#[derive(Default, Serialize, Deserialize)]
pub struct Interface {
    #[serde(skip)]
    pub heading: Heading,
    pub names: Names,
    pub items: BTreeMap<Key, Rc<Record>>,
    /// Of the other modules that declare those items.
    pub versions: BTreeMap<String, Version>,
}

/// Enough to tell whether a module is out of date.
#[derive(Default, Serialize, Deserialize)]
pub struct Heading {
    pub module: String,
    pub version: Version,
    /// The modules that it names, as they were when it was compiled.
    pub uses: BTreeMap<String, Version>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    /// In the order of the alphabet.
    pub exports: Vec<Export>,
    /// What starts the link names of its submodules. It can have none if it has left out private names.
    pub prefix: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub amendments: Vec<Amendment>,
}

#[derive(Serialize, Deserialize)]
pub struct Export {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Key>,
    /// Those of the generic of this name. A key of an intrinsic module stands for all of that generic's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub specifics: Option<Vec<Key>>,
    /// Two modules give the name to different things.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ambiguous: bool,
    /// Only submodules see it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_private: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The keys in the item.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Key>,
    item: Box<RawValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    effects: Option<Box<RawValue>>,
    /// Why a program cannot use this item of gfortran's. The item then only stands in for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

/// Checksums of an interface.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Version {
    declarations: u32,
    /// Format 1 does not know them.
    effects: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_gfortran: bool,
}

impl Version {
    pub fn agrees_with(self, other: Version) -> bool {
        self.declarations == other.declarations && self.effects.zip(other.effects).is_none_or(|(a, b)| a == b)
    }

    pub fn without_effects(self) -> Version {
        Version { effects: None, ..self }
    }
}

impl Interface {
    pub fn version(&self) -> Version {
        let (mut declarations, mut effects) = (crc32fast::Hasher::new(), crc32fast::Hasher::new());
        declarations.update(encode(&self.names).get().as_bytes());
        for record in self.items.values() {
            declarations.update(record.item.get().as_bytes());
            effects.update(record.effects.as_deref().map_or("-", RawValue::get).as_bytes());
        }
        Version {
            declarations: declarations.finalize(),
            effects: Some(effects.finalize()),
            is_gfortran: false,
        }
    }
}

impl Record {
    pub fn new(item: &Item, needs: Vec<Key>) -> Record {
        Record { needs, item: encode(item), effects: None, refusal: None }
    }

    pub fn with_refusal(self, refusal: Option<String>) -> Record {
        Record { refusal, ..self }
    }

    pub fn has_item_of(&self, other: &Record) -> bool {
        self.item.get() == other.item.get()
    }

    pub fn with_effects(&self, effects: &Effects) -> Record {
        Record { effects: Some(encode(effects)), ..self.clone() }
    }

    /// None if it is damaged.
    pub fn decode(&self) -> Option<(Item, Option<Effects>)> {
        let effects = self.effects.as_deref().map_or(Some(None), |it| decode(it.get()))?;
        Some((decode(self.item.get())?, effects))
    }
}
