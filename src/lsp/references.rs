//! Finds all the places in the workspace that name one thing.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use accc_frontend::sema::{self, Referent};
use accc_frontend::source::{Form, SourceFile};
use accc_frontend::syntax::ast::Name;
use accc_frontend::syntax::{Mention, Parsed, Role};
use lsp_types::{Location, Position};

use super::document::Document;
use super::text::{self, Lines, is_in_name};
use super::workspace::Workspace;

/// A place that has the name sought, or the one that it is compared with.
pub struct Place {
    pub location: Location,
    pub is_sought: bool,
    /// The text there, which is not the name if a macro or a continuation made that.
    pub written: String,
    /// How many more characters its line can take, if that is limited.
    pub room: Option<usize>,
    pub referents: Vec<Referent>,
    /// What the other name would mean there.
    pub rivals: Vec<Referent>,
}

pub struct Found {
    pub name: String,
    pub keys: BTreeSet<String>,
    /// Those that name the thing. One in an included file is there for each inclusion.
    pub places: Vec<Place>,
    pub others: Vec<Place>,
}

pub fn references(document: &Document, position: Position, workspace: &Workspace) -> Vec<Location> {
    let mut locations: Vec<_> =
        find(document, position, "", workspace).places.into_iter().map(|it| it.location).collect();
    locations.sort_by_key(|it| (it.uri.clone(), it.range.start));
    locations.dedup();
    locations
}

/// Also looks at the places that have the name `other`.
pub fn find(document: &Document, position: Position, other: &str, workspace: &Workspace) -> Found {
    let lines = Lines::of(&document.text);
    let word = text::word_around(&document.text, lines.offset(position));
    let (name, start) = (
        document.text[word.clone()].to_ascii_lowercase(),
        Location::new(document.uri.clone(), lines.range(word)),
    );
    let mut places = if document.is_included() {
        Vec::new()
    } else {
        places_in(&document.path, &document.text, &name, other, workspace)
    };
    // Included files are known by their real paths.
    let own_uri = text::uri_of(&document.path);
    let use_own_uri = |places: &mut [Place]| {
        let own = places.iter_mut().filter(|it| Some(&it.location.uri) == own_uri.as_ref());
        own.for_each(|it| it.location.uri = document.uri.clone());
    };
    use_own_uri(&mut places);
    let keys = linked(&places, &start);
    let is_confined =
        |place: &Place| place.location.uri == document.uri && place.referents.iter().all(|it| it.is_local);
    if document.is_included() || !places.iter().filter(|it| it.names(&keys)).all(is_confined) {
        let pieces: Vec<_> = [&name, other, "include"].into_iter().filter(|it| !it.is_empty()).collect();
        for (path, text) in workspace.files_with(&pieces).filter(|(path, _)| *path != document.path) {
            places.extend(places_in(path, &text, &name, other, workspace));
        }
        use_own_uri(&mut places);
    }
    let keys = linked(&places, &start);
    let (places, others) = places.into_iter().partition(|it| it.names(&keys));
    Found { name, keys, places, others }
}

impl Place {
    fn names(&self, keys: &BTreeSet<String>) -> bool {
        self.is_sought && self.referents.iter().any(|it| keys.contains(&it.key))
    }
}

/// The keys of what is named at `start`, and of all that shares a word with one of them.
fn linked(places: &[Place], start: &Location) -> BTreeSet<String> {
    let place_of = |location: &Location| (location.uri.to_string(), location.range.start);
    let (mut keys, mut locations) = (BTreeSet::new(), BTreeSet::from([place_of(start)]));
    loop {
        let known = (keys.len(), locations.len());
        for place in places.iter().filter(|it| it.is_sought) {
            if place.names(&keys) || locations.contains(&place_of(&place.location)) {
                keys.extend(place.referents.iter().map(|it| it.key.clone()));
                locations.insert(place_of(&place.location));
            }
        }
        if known == (keys.len(), locations.len()) {
            return keys;
        }
    }
}

fn places_in(path: &Path, text: &str, name: &str, other: &str, workspace: &Workspace) -> Vec<Place> {
    let parsed = workspace.parse_with_mentions(path, text);
    let is_fixed = workspace.source_options().form_of(&path.to_string_lossy()) == Form::Fixed;
    let uncompiled = uncompiled_mentions(&parsed, is_fixed);
    let all = parsed.mentions.by_span.values().chain(&uncompiled);
    let with_other = |it: &Mention| {
        [(name, other), (other, name)].into_iter().find(|pair| pair.0 == it.name.text).map(|pair| pair.1)
    };
    let mentions: Vec<_> = all.filter_map(|it| Some((it, with_other(it)?))).collect();
    if mentions.is_empty() {
        return Vec::new();
    }
    let occurrences = sema::occurrences(&parsed, &workspace.options(path, &parsed), &mentions);
    let in_file = |mut referents: Vec<Referent>| {
        referents.iter_mut().filter(|it| it.is_local).for_each(|it| it.key += &path.to_string_lossy());
        referents
    };
    let files = parsed.sources.files().iter();
    let files: Vec<_> =
        files.map(|file| (file, text::uri_of(&PathBuf::from(&file.name)), Lines::of(&file.text))).collect();
    let place = |(&(mention, _), occurrence): (&(&Mention, &str), sema::Occurrence)| {
        let (file, bytes) = parsed.sources.resolve(mention.name.span)?;
        let (_, uri, lines) = files.iter().find(|it| std::ptr::eq(it.0, file))?;
        let range = lines.range(bytes.clone());
        let limit = workspace.source_options().fixed_line_length;
        Some(Place {
            location: Location::new(uri.clone()?, range),
            is_sought: mention.name.text == name,
            written: file.text[bytes].into(),
            room: is_fixed.then(|| limit.saturating_sub(fixed_width(lines.text_of(range.start.line)))),
            referents: in_file(occurrence.referents),
            rivals: in_file(occurrence.rivals),
        })
    };
    mentions.iter().zip(occurrences).filter_map(place).collect()
}

/// A tab at the start stands for the first six columns.
fn fixed_width(line: &str) -> usize {
    line.trim_end().len() + if line.bytes().take(6).any(|it| it == b'\t') { 5 } else { 0 }
}

/// The words in code that these options leave out: `#if` branches, and lines behind a sentinel.
fn uncompiled_mentions(parsed: &Parsed, is_fixed: bool) -> Vec<Mention> {
    let mut statements = parsed.mentions.statements.clone();
    statements.sort();
    let mut mentions = Vec::new();
    for file in parsed.sources.files() {
        let mut start = 0;
        for line in file.text.split_inclusive(['\n', '\r']) {
            let whole = file.span(start..start + line.len());
            let earlier = &statements[..statements.partition_point(|it| it.before() < whole.after())];
            if earlier.last().is_none_or(|last| last.after() <= whole.before()) {
                mentions.extend(
                    words(line, is_fixed).map(|word| mention(file, start + word.start..start + word.end)),
                );
            }
            start += line.len();
        }
    }
    mentions
}

fn mention(file: &SourceFile, word: Range<usize>) -> Mention {
    let objects = text::objects(&file.text[..word.start]);
    let is_called = file.text[..word.start]
        .trim_end()
        .rsplit(|it| !is_in_name(it))
        .next()
        .is_some_and(|it| it.eq_ignore_ascii_case("call"));
    let role = match file.text[word.end..].trim_start().starts_with('(') {
        _ if !objects.is_empty() => Role::Member(objects),
        is_applied if is_applied || is_called => Role::Applied,
        _ => Role::Plain,
    };
    Mention { name: Name { text: file.text[word.clone()].to_ascii_lowercase(), span: file.span(word) }, role }
}

/// Those of a line that are outside its strings and its comment.
fn words(line: &str, is_fixed: bool) -> impl Iterator<Item = Range<usize>> {
    let indent = line.len() - line.trim_start().len();
    let is_comment = line[indent..].starts_with(['!', '#']) || is_fixed && line.starts_with(['c', 'C', '*']);
    let from = match is_comment {
        true => {
            // As in `!$omp`, `!dir$` and `!@acc`.
            let rest = line[indent + 1..].trim_start_matches(|it: char| it.is_ascii_alphabetic());
            let is_sentinel = rest.starts_with(['$', '@']) && !line[indent..].starts_with('#');
            if is_sentinel { text::word_around(line, line.len() - rest.len() + 1).end } else { line.len() }
        }
        false => 0,
    };
    let code = text::without_strings_and_comment(&line[from..]);
    let starts: Vec<_> = code
        .char_indices()
        .filter(|&(at, it)| {
            it.is_ascii_alphabetic() && !code[..at].ends_with(|it| is_in_name(it) || it == '.')
        })
        .collect();
    starts.into_iter().map(move |(at, _)| text::word_around(line, from + at))
}
