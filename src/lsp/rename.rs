//! Renames a thing everywhere, or says why the program would no longer be the same.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::{Location, Position, TextEdit};
use serde_json::{Value, json};

use super::document::Document;
use super::references::{self, Found, Place};
use super::text::{self, is_in_name};
use super::workspace::Workspace;

const LONGEST_NAME: usize = 63;

pub fn rename(
    document: &Document,
    position: Position,
    new_name: &str,
    workspace: &Workspace,
) -> Result<Value, String> {
    let starts_well = new_name.starts_with(|it: char| it.is_ascii_alphabetic());
    if !starts_well || !new_name.chars().all(is_in_name) || new_name.len() > LONGEST_NAME {
        return Err(format!("`{new_name}` is not a Fortran name"));
    }
    let found = references::find(document, position, &new_name.to_ascii_lowercase(), workspace);
    if found.places.is_empty() {
        return Err("there is nothing to rename here".into());
    }
    if let Some(why) = obstacle(&found, new_name) {
        return Err(format!("`{}` cannot be renamed to `{new_name}`: {why}", found.name));
    }
    let mut changes = BTreeMap::<String, Vec<TextEdit>>::new();
    for Place { location, .. } in found.places {
        let (edits, edit) = (
            changes.entry(location.uri.to_string()).or_default(),
            TextEdit::new(location.range, new_name.into()),
        );
        edits.extend((!edits.contains(&edit)).then_some(edit));
    }
    Ok(json!({ "changes": changes }))
}

fn obstacle(Found { name, keys, places, others }: &Found, new_name: &str) -> Option<String> {
    let mut referents = places.iter().flat_map(|it| &it.referents);
    if !referents.clone().any(|it| it.is_defined_here) {
        return Some("it is not defined in the workspace's sources".into());
    }
    if let Some(why) = referents.find_map(|it| it.pinned) {
        return Some(why.into());
    }
    let hides = |place: &&Place| place.rivals.iter().any(|it| !it.is_undeclared && !keys.contains(&it.key));
    let is_hidden = |place: &&Place| !place.is_sought && place.rivals.iter().any(|it| keys.contains(&it.key));
    let on_line = |place: &Place| (place.location.uri.clone(), place.location.range.start.line);
    let overflows = |place: &&Place| {
        let starts =
            places.iter().filter(|it| on_line(it) == on_line(place)).map(|it| it.location.range.start);
        let growth = new_name.len().saturating_sub(name.len()) * starts.collect::<BTreeSet<_>>().len();
        // What stands beyond the last column must not move before it, either.
        place.room.is_some_and(|room| growth > room || room == 0 && new_name.len() != name.len())
    };
    let at = |place: Option<&Place>, why: &str| place.map(|it| format!("{why} at {}", shown(&it.location)));
    at(
        places.iter().find(|it| !it.written.eq_ignore_ascii_case(name)),
        "a macro or a continuation makes the name",
    )
    .or_else(|| {
        at(places.iter().find(hides).or(others.iter().find(is_hidden)), "that name means something else")
    })
    .or_else(|| {
        at(places.iter().filter(|it| it.room.is_some()).find(overflows), "text would cross the last column")
    })
}

fn shown(location: &Location) -> String {
    let path = text::path_of(&location.uri).unwrap_or_default();
    format!("{}:{}", path.file_name().unwrap_or_default().display(), location.range.start.line + 1)
}
