//! Common blocks and equivalence.

use super::fold::{Access, Folder};
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::syntax::ast::{self, AttributeKind, DeclarationKind};
use crate::tree::{BlockId, Layout, Linkage, Storage, StorageBlock, VarId};

/// Variables that share storage, each with its offset in bytes.
struct Group {
    members: Vec<(VarId, i64)>,
    common: Option<String>,
}

impl Sema<'_> {
    pub(super) fn associate_storage(&mut self) {
        let late = self.here().late.clone();
        let mut groups = Vec::new();
        for declaration in &late {
            if let DeclarationKind::Common(blocks) = &declaration.kind {
                let _ = self.each(blocks, |sema, block| sema.common(block, &mut groups));
            }
        }
        for declaration in &late {
            if let DeclarationKind::Equivalence(sets) = &declaration.kind {
                let _ = self.each(sets, |sema, set| sema.equivalence(set, &mut groups));
            }
        }
        let _ = self.each(groups, Self::place_group);
    }

    pub(super) fn common_members(&mut self, name: &ast::Name) -> Checked<Vec<VarId>> {
        let found =
            self.enclosing().flat_map(|scope| &self.at(scope).commons).find(|(known, _)| *known == name.text);
        found.map(|(_, members)| members.clone()).map_or_else(|| self.undeclared(name, "common block "), Ok)
    }

    fn shared_layout(&mut self, id: VarId, name_span: crate::source::Span) -> Checked<Layout> {
        let variable = &self.program[id];
        let own = matches!(variable.storage, Storage::Local | Storage::Static { .. })
            && self.here().variables.contains(&id);
        match self.program.entity_layout(variable).filter(|_| own && !variable.allocatable) {
            Some(layout) => Ok(layout),
            None => self.fail(
                Code::Declaration,
                name_span,
                format!("`{}` cannot share storage: only a local variable of fixed size can", variable.name),
            ),
        }
    }

    fn common(&mut self, block: &ast::CommonBlock, groups: &mut Vec<Group>) -> Checked<()> {
        let name = block.name.as_ref().map_or("", |name| &name.text);
        let position =
            groups.iter().position(|group| group.common.as_deref() == Some(name)).unwrap_or_else(|| {
                groups.push(Group { members: Vec::new(), common: Some(name.into()) });
                self.here_mut().commons.push((name.into(), Vec::new()));
                groups.len() - 1
            });
        for member in &block.members {
            let id = self.variable_named(&member.name)?;
            if groups.iter().any(|group| group.members.iter().any(|&(other, _)| other == id)) {
                return self.fail(
                    Code::Declaration,
                    member.span,
                    format!("`{}` is already in a common block", member.name.text),
                );
            }
            let end = groups[position].members.last().map_or(Ok(0), |&(last, offset)| {
                Ok(offset as u64 + self.shared_layout(last, member.span)?.size)
            })?;
            groups[position]
                .members
                .push((id, end.next_multiple_of(self.shared_layout(id, member.span)?.align) as i64));
            self.here_mut().commons[position].1.push(id);
        }
        Ok(())
    }

    fn equivalence(&mut self, set: &[ast::Expr], groups: &mut Vec<Group>) -> Checked<()> {
        // Offsets count from the byte that the set's objects share.
        let mut merged = Group { members: Vec::new(), common: None };
        for object in set {
            let (id, within) = self.equivalent(object)?;
            if let Some(&(_, offset)) = merged.members.iter().find(|&&(other, _)| other == id) {
                if offset != -within {
                    return self.fail(Code::Declaration, object.span, "this contradicts another equivalence");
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
                    return self.fail(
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
    fn equivalent(&mut self, object: &ast::Expr) -> Checked<(VarId, i64)> {
        let expr = self.expr(object)?;
        let Some(designator) = self.program.designator(expr).cloned() else {
            return self.expected(expr, "a variable");
        };
        self.shared_layout(designator.base, object.span)?;
        let variable = &self.program[designator.base];
        let size = self.program.layout(variable.ty).map_or(0, |layout| layout.size as usize);
        let place = if designator.steps.is_empty() {
            Some(Vec::new())
        } else {
            Folder::new(&self.program, 1)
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
            None => self.fail(
                Code::Declaration,
                object.span,
                "expected a variable, or a constant element or substring within one",
            ),
        }
    }

    fn place_group(&mut self, group: Group) -> Checked<()> {
        let (Some(&(first, first_offset)), Some(start)) =
            (group.members.first(), group.members.iter().map(|it| it.1).min())
        else {
            return Ok(());
        };
        if group.common.is_some() && start != first_offset {
            return self.fail(
                Code::Declaration,
                self.program[first].span,
                "equivalence cannot extend a common block before its start",
            );
        }
        let block = match &group.common {
            Some(name) => self.common_block(name)?,
            None => {
                let link_name = format!("{}Q{}", self.here().prefix, self.program[first].name);
                self.new_block(link_name, false, self.here().linkage())
            }
        };
        for (id, offset) in group.members {
            let (layout, offset) = (self.shared_layout(id, self.program[id].span)?, (offset - start) as u64);
            if !offset.is_multiple_of(layout.align) {
                return self.refuse(
                    self.program[id].span,
                    format!("an equivalence that leaves `{}` misaligned", self.program[id].name),
                );
            }
            self.program[id].storage = Storage::Block { block, offset };
            let block = &mut self.program[block];
            (block.size, block.align) = (block.size.max(offset + layout.size), block.align.max(layout.align));
            block.members.push(id);
        }
        Ok(())
    }

    fn new_block(&mut self, link_name: String, common: bool, linkage: Linkage) -> BlockId {
        self.program.blocks.push(StorageBlock {
            link_name,
            common,
            linkage,
            size: 0,
            align: 16,
            members: Vec::new(),
        })
    }

    fn common_block(&mut self, name: &str) -> Checked<BlockId> {
        let bind = self.here().late.iter().find_map(|declaration| match &declaration.kind {
            DeclarationKind::Attribute {
                attribute: ast::Attribute { kind: AttributeKind::Bind(bind), .. },
                common_blocks,
                ..
            } => common_blocks.iter().any(|block| block.text == name).then_some(bind),
            _ => None,
        });
        let link_name = self
            .binding_label(bind, name)?
            .unwrap_or_else(|| if name.is_empty() { "__BLNK__".into() } else { format!("{name}_") });
        let known = self.common_blocks.get(&link_name).copied();
        let block = known.unwrap_or_else(|| self.new_block(link_name.clone(), true, Linkage::Export));
        self.common_blocks.insert(link_name, block);
        Ok(block)
    }
}
