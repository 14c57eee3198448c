//! Orders the files of one command so that a module is compiled before its users.

use std::collections::HashMap;

use accc_frontend::syntax::Parsed;
use accc_frontend::syntax::ast::UnitKind;

/// For each file, the other files whose modules it needs.
pub fn needs(files: &[&Parsed]) -> Vec<Vec<usize>> {
    let mut providers = HashMap::new();
    let mut wanted = vec![Vec::new(); files.len()];
    for (index, parsed) in files.iter().enumerate() {
        wanted[index].extend(parsed.file.used_modules.iter().map(|name| (name.text.as_str(), None)));
        for unit in &parsed.file.units {
            let name = unit.name.as_ref().map_or("", |name| &name.text);
            let provided = match &unit.kind {
                UnitKind::Module => (name, None),
                UnitKind::Submodule { ancestor, parent } => {
                    wanted[index].push((&ancestor.text, parent.as_ref().map(|parent| parent.text.as_str())));
                    (ancestor.text.as_str(), Some(name))
                }
                _ => continue,
            };
            providers.entry(provided).or_insert_with(Vec::new).push(index);
        }
    }
    let needed = |(index, wanted): (usize, Vec<_>)| {
        let providers = wanted.iter().filter_map(|module| providers.get(module));
        providers.filter(|files| !files.contains(&index)).map(|files| files[0]).collect()
    };
    wanted.into_iter().enumerate().map(needed).collect()
}

/// Each file after those it needs, and otherwise as given. Fails with two files that need each other.
pub fn sorted(needs: &[Vec<usize>]) -> Result<Vec<usize>, (usize, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Placed,
    }
    fn place(
        file: usize,
        needs: &[Vec<usize>],
        states: &mut [State],
        order: &mut Vec<usize>,
    ) -> Result<(), (usize, usize)> {
        if states[file] == State::New {
            states[file] = State::Open;
            for &needed in &needs[file] {
                if states[needed] == State::Open {
                    return Err((needed, file));
                }
                place(needed, needs, states, order)?;
            }
            states[file] = State::Placed;
            order.push(file);
        }
        Ok(())
    }
    let (mut states, mut order) = (vec![State::New; needs.len()], Vec::new());
    (0..needs.len()).try_for_each(|file| place(file, needs, &mut states, &mut order))?;
    Ok(order)
}
