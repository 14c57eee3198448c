//! The text in which both formats hold their data.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

pub fn encode(data: &impl Serialize) -> Box<RawValue> {
    to_raw_value(data).expect("an interface has nothing that JSON cannot hold")
}

/// None if it is damaged.
pub fn decode<T: DeserializeOwned>(text: &str) -> Option<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    // A long sum or concatenation is a deep tree.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).ok()
}
