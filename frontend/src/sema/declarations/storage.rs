//! Common blocks and equivalence.

use super::entity::binding_label;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::expressions::resolve_expr;
use crate::sema::fold::{Access, Folder};
use crate::syntax::ast::{self, AttributeKind, DeclarationKind};
use crate::tree::{BlockId, Layout, Linkage, Storage, StorageBlock, VarId};

/// Variables that share storage, each with its offset in bytes.
struct Group {
    members: Vec<(VarId, i64)>,
    common: Option<String>,
}

pub fn associate_storage(cx: &mut Context) {
    let late = cx.scopes.here().late.clone();
    let mut groups = Vec::new();
    for declaration in &late {
        if let DeclarationKind::Common(blocks) = &declaration.kind {
            let _ = each(cx, blocks, |cx, block| common(cx, block, &mut groups));
        }
    }
    for declaration in &late {
        if let DeclarationKind::Equivalence(sets) = &declaration.kind {
            let _ = each(cx, sets, |cx, set| equivalence(cx, set, &mut groups));
        }
    }
    let _ = each(cx, groups, place_group);
}

fn shared_layout(cx: &mut Context, id: VarId, name_span: crate::source::Span) -> Checked<Layout> {
    let variable = &cx.tree[id];
    let own = matches!(variable.storage, Storage::Local | Storage::Static { .. })
        && cx.scopes.here().variables.contains(&id);
    match cx.tree.entity_layout(variable).filter(|_| own && !variable.allocatable) {
        Some(layout) => Ok(layout),
        None => cx.tree.fail(
            Code::Declaration,
            name_span,
            format!("`{}` cannot share storage: only a local variable of fixed size can", variable.name),
        ),
    }
}

fn common(cx: &mut Context, block: &ast::CommonBlock, groups: &mut Vec<Group>) -> Checked<()> {
    let name = block.name.as_ref().map_or("", |name| &name.text);
    let position =
        groups.iter().position(|group| group.common.as_deref() == Some(name)).unwrap_or_else(|| {
            groups.push(Group { members: Vec::new(), common: Some(name.into()) });
            cx.scopes.here_mut().commons.push((name.into(), Vec::new()));
            groups.len() - 1
        });
    for member in &block.members {
        let id = cx.variable_named(&member.name)?;
        if groups.iter().any(|group| group.members.iter().any(|&(other, _)| other == id)) {
            return cx.tree.fail(
                Code::Declaration,
                member.span,
                format!("`{}` is already in a common block", member.name.text),
            );
        }
        let end = groups[position].members.last().map_or(Ok(0), |&(last, offset)| {
            Ok(offset as u64 + shared_layout(cx, last, member.span)?.size)
        })?;
        groups[position]
            .members
            .push((id, end.next_multiple_of(shared_layout(cx, id, member.span)?.align) as i64));
        cx.scopes.here_mut().commons[position].1.push(id);
    }
    Ok(())
}

fn equivalence(cx: &mut Context, set: &[ast::Expr], groups: &mut Vec<Group>) -> Checked<()> {
    // Offsets count from the byte that the set's objects share.
    let mut merged = Group { members: Vec::new(), common: None };
    for object in set {
        let (id, within) = equivalent(cx, object)?;
        if let Some(&(_, offset)) = merged.members.iter().find(|&&(other, _)| other == id) {
            if offset != -within {
                return cx.tree.fail(Code::Declaration, object.span, "this contradicts another equivalence");
            }
            continue;
        }
        let found = groups
            .iter()
            .enumerate()
            .find_map(|(index, group)| Some((index, group.members.iter().find(|it| it.0 == id)?.1)));
        let (group, offset) = found
            .map_or((Group { members: vec![(id, 0)], common: None }, 0), |(index, offset)| {
                (groups.remove(index), offset)
            });
        let shifted = group.members.iter().map(|&(member, at)| (member, at - offset - within));
        match group.common {
            Some(_) if merged.common.is_some() => {
                return cx.tree.fail(
                    Code::Declaration,
                    object.span,
                    "equivalence cannot join two common blocks",
                );
            }
            // The first member of a common block stays first.
            Some(name) => (_, merged.common) = (merged.members.splice(0..0, shifted).count(), Some(name)),
            None => merged.members.extend(shifted),
        }
    }
    groups.push(merged);
    Ok(())
}

/// A variable, and how many bytes into it an object of `equivalence` starts.
fn equivalent(cx: &mut Context, object: &ast::Expr) -> Checked<(VarId, i64)> {
    let expr = resolve_expr(cx, object)?;
    let Some(designator) = cx.tree.designator(expr).cloned() else {
        return cx.tree.expected(expr, "a variable");
    };
    shared_layout(cx, designator.base, object.span)?;
    let variable = &cx.tree[designator.base];
    let size = cx.tree.layout(variable.ty).map_or(0, |layout| layout.size as usize);
    let place = if designator.steps.is_empty() {
        Some(Vec::new())
    } else {
        Folder::new(&cx.tree.program, 1)
            .places(variable, &designator.steps)
            .and_then(|(mut places, _)| places.pop())
    };
    let bytes = place.and_then(|place| {
        place
            .iter()
            .map(|access| match access {
                Access::Element(index) => Some(index * size),
                Access::Substring(range) => Some(range.start * usize::from(variable.ty.kind()?)),
                _ => None,
            })
            .sum::<Option<usize>>()
    });
    match bytes.filter(|_| !variable.pointer) {
        Some(bytes) => Ok((designator.base, bytes as i64)),
        None => cx.tree.fail(
            Code::Declaration,
            object.span,
            "expected a variable, or a constant element or substring within one",
        ),
    }
}

fn place_group(cx: &mut Context, group: Group) -> Checked<()> {
    let (Some(&(first, first_offset)), Some(start)) =
        (group.members.first(), group.members.iter().map(|it| it.1).min())
    else {
        return Ok(());
    };
    if group.common.is_some() && start != first_offset {
        return cx.tree.fail(
            Code::Declaration,
            cx.tree[first].span,
            "equivalence cannot extend a common block before its start",
        );
    }
    let block = match &group.common {
        Some(name) => common_block(cx, name)?,
        None => {
            let link_name = format!("{}Q{}", cx.scopes.here().prefix, cx.tree[first].name);
            let linkage = cx.scopes.here().linkage();
            cx.tree.blocks.push(StorageBlock::new(&link_name, false, linkage))
        }
    };
    for (id, offset) in group.members {
        let (layout, offset) = (shared_layout(cx, id, cx.tree[id].span)?, (offset - start) as u64);
        if !offset.is_multiple_of(layout.align) {
            return cx.tree.refuse(
                cx.tree[id].span,
                format!("an equivalence that leaves `{}` misaligned", cx.tree[id].name),
            );
        }
        cx.tree[id].storage = Storage::Block { block, offset };
        let block = &mut cx.tree[block];
        (block.size, block.align) = (block.size.max(offset + layout.size), block.align.max(layout.align));
        block.members.push(id);
    }
    Ok(())
}

fn common_block(cx: &mut Context, name: &str) -> Checked<BlockId> {
    let bind = cx.scopes.here().late.iter().find_map(|declaration| match &declaration.kind {
        DeclarationKind::Attribute {
            attribute: ast::Attribute { kind: AttributeKind::Bind(bind), .. },
            common_blocks,
            ..
        } => common_blocks.iter().any(|block| block.text == name).then_some(bind),
        _ => None,
    });
    let link_name = binding_label(cx, bind, name)?
        .unwrap_or_else(|| if name.is_empty() { "__BLNK__".into() } else { format!("{name}_") });
    let block = cx.block_named(&link_name, true, Linkage::Export);
    // A module of gfortran's may have brought it.
    cx.tree[block].linkage = Linkage::Export;
    Ok(block)
}
