//! Namelist groups.
//!
//! The library works on a copy of the members. It knows no strides, and takes a string's kind from the encoding of the
//! file: 4 for UTF-8, and otherwise 1.

use std::ffi::{CStr, c_char};

use super::array::{Array, buffer};
use super::derived::{self, Callee, Outcome, Type, count_within};
use crate::descriptor::Descriptor;
use crate::libgfortran::{self, Block, Class, Element};
use crate::records::list;

#[repr(C)]
pub(crate) struct Group {
    pub(super) name: *const c_char,
    count: i64,
    members: *const Member,
}

#[repr(C)]
struct Member {
    name: *const c_char,
    data: Descriptor,
}

impl Group {
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = Descriptor> {
        list(self.members, self.count).iter().map(|member| member.data)
    }
}

/// A member, or a component of one.
struct Node {
    name: &'static [u8],
    bounds: Vec<[i64; 2]>,
    /// In the program, and in the copy.
    elements: [Element; 2],
    /// From the start of what holds it, likewise.
    offsets: [usize; 2],
    components: Vec<Node>,
    is_parent: bool,
    /// The copy then holds each element's address.
    callee: Option<Box<Callee>>,
}

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) is_reading: bool,
    pub(super) string_kind: u8,
    pub(super) outcome: *mut Outcome,
}

/// Places the nodes one after another in the copy, and gives their size.
fn lay_out(nodes: &mut [Node]) -> usize {
    nodes.iter_mut().fold(0, |offset, node| {
        node.offsets[1] = offset;
        offset + (node.elements[1].bytes * count_within(&node.bounds)).next_multiple_of(size_of::<u128>())
    })
}

impl Node {
    fn new(
        name: &'static [u8],
        (element, ty): (Element, Type),
        bounds: Vec<[i64; 2]>,
        is_in_array: bool,
        options: Options,
    ) -> Self {
        let (mut copy, mut components, mut callee) = (element, Vec::new(), None);
        match element.class {
            Class::Character => {
                (copy.kind, copy.bytes) =
                    (options.string_kind, element.length() * usize::from(options.string_kind))
            }
            Class::Derived if ty.subroutine().is_some() => {
                let is_ambiguous = is_in_array && options.is_reading;
                callee = Some(Box::new(Callee { ty, outcome: options.outcome, is_ambiguous }));
                copy.bytes = size_of::<usize>();
            }
            Class::Derived => {
                let is_in_array = is_in_array || count_within(&bounds) > 1;
                components.extend(ty.components().enumerate().map(|(index, it)| {
                    let node =
                        Self::new(it.name(), (it.element(), it.ty()), it.bounds(), is_in_array, options);
                    let is_parent = index == 0 && ty.has_parent() && node.callee.is_none();
                    Self { offsets: [it.offset(), 0], is_parent, ..node }
                }));
                copy.bytes = lay_out(&mut components);
            }
            _ => {}
        }
        Self {
            name,
            bounds,
            elements: [element, copy],
            offsets: [0; 2],
            components,
            is_parent: false,
            callee,
        }
    }

    /// Visits each scalar that has no components, with its address in the program and its offset in the copy.
    fn visit(
        &self,
        addresses: &mut dyn Iterator<Item = usize>,
        holder: usize,
        visit: &mut dyn FnMut(&Self, usize, usize),
    ) {
        for (index, address) in addresses.enumerate() {
            let offset = holder + self.offsets[1] + index * self.elements[1].bytes;
            if self.elements[0].class != Class::Derived || self.callee.is_some() {
                visit(self, address, offset);
            }
            for it in &self.components {
                let address = |index| address + it.offsets[0] + index * it.elements[0].bytes;
                it.visit(&mut (0..count_within(&it.bounds)).map(address), offset, visit);
            }
        }
    }

    /// The names by which input may reach this and its components, with their addresses in the copy. Those that go
    /// through a parent component are `aliases`, which must stay apart: values are assigned to consecutive names.
    fn list<'a>(
        &'a self,
        prefix: &[u8],
        holder: usize,
        names: &mut Vec<Name<'a>>,
        aliases: &mut Vec<Name<'a>>,
    ) {
        let (name, address) = ([prefix, self.name].concat(), holder + self.offsets[1]);
        let inner = [&name[..], b"%"].concat();
        if self.is_parent {
            let mut through = vec![(name, self, address)];
            self.components.iter().for_each(|it| it.list(&inner, address, &mut through, aliases));
            aliases.append(&mut through);
        } else {
            names.push((name, self, address));
        }
        let prefix = if self.is_parent { prefix } else { &inner };
        self.components.iter().for_each(|it| it.list(prefix, address, names, aliases));
    }

    fn register(&self, block: *mut Block, name: &[u8], address: usize) {
        let (element, name) = (self.elements[1], [name, b"\0"].concat());
        let (subroutine, callee) = self
            .callee
            .as_deref()
            .map_or((0, 0), |it| (derived::formatted as *const () as usize, &raw const *it as usize));
        let (kind, ty) = (element.kind.into(), element.dtype(self.bounds.len() as u8));
        unsafe {
            libgfortran::st_set_nml_dtio_var(
                block,
                address,
                name.as_ptr(),
                kind,
                element.length(),
                ty,
                subroutine,
                callee,
            );
            for (dimension, &[lower, upper]) in self.bounds.iter().enumerate() {
                let stride = count_within(&self.bounds[..dimension]) as i64;
                libgfortran::st_set_nml_var_dim(block, dimension as i32, stride, lower, upper.max(lower - 1));
            }
        }
    }
}

type Name<'a> = (Vec<u8>, &'a Node, usize);

fn bytes_at<'a>(address: usize, bytes: usize) -> &'a mut [u8] {
    if bytes == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(address as *mut u8, bytes) } }
}

/// Copies a scalar. A string of kind 1 passes through a UTF-8 file as its bytes.
fn convert((from, source): (Element, usize), (to, target): (Element, usize), is_utf8: bool) {
    let (source, target) = (list(source as *const u8, from.bytes as i64), bytes_at(target, to.bytes));
    let wide = || source.as_chunks().0.iter().map(|&code| u32::from_ne_bytes(code));
    let converted: Vec<u8> = match (from.kind, to.kind, is_utf8) {
        _ if from.kind == to.kind => return target.copy_from_slice(source),
        (1, _, true) => {
            String::from_utf8_lossy(source).chars().flat_map(|it| u32::from(it).to_ne_bytes()).collect()
        }
        (1, _, false) => source.iter().flat_map(|&byte| u32::from(byte).to_ne_bytes()).collect(),
        (_, _, true) => {
            wide().map(|code| char::from_u32(code).unwrap_or('?')).collect::<String>().into_bytes()
        }
        (_, _, false) => wide().map(|code| u8::try_from(code).unwrap_or(b'?')).collect(),
    };
    let blanks = u32::from(b' ').to_le_bytes().into_iter().take(to.kind.into()).cycle();
    target.iter_mut().zip(converted.into_iter().chain(blanks)).for_each(|(byte, value)| *byte = value);
}

pub(super) struct Members {
    nodes: Vec<Node>,
    arrays: Vec<Array>,
    copy: Vec<u128>,
    options: Options,
}

impl Members {
    /// Copies the group's members, and tells the library of them.
    pub(super) fn new(group: &Group, block: &mut Block, options: Options) -> Self {
        let members = list(group.members, group.count);
        let arrays: Vec<_> = group.descriptors().map(Array::of).collect();
        let node = |(member, array): (&Member, &Array)| {
            let ty = Type(if array.element.class == Class::Derived { member.data.type_word() } else { 0 });
            let bounds =
                member.data.axes().iter().map(|axis| [axis.lower_bound, axis.lower_bound + axis.extent - 1]);
            let name = unsafe { CStr::from_ptr(member.name) }.to_bytes();
            Node::new(name, (array.element, ty), bounds.collect(), false, options)
        };
        let mut nodes: Vec<_> = members.iter().zip(&arrays).map(node).collect();
        let mut this = Self { copy: buffer(lay_out(&mut nodes)), nodes, arrays, options };
        let start = this.copy.as_mut_ptr() as usize;
        this.visit(&mut |node, address, offset| match node.callee {
            Some(_) => unsafe { *((start + offset) as *mut usize) = address },
            None => convert(
                (node.elements[0], address),
                (node.elements[1], start + offset),
                options.string_kind == 4,
            ),
        });
        let (mut names, mut aliases) = (Vec::new(), Vec::new());
        this.nodes.iter().for_each(|node| node.list(b"", start, &mut names, &mut aliases));
        for (name, node, address) in aliases.into_iter().filter(|_| options.is_reading).chain(names) {
            node.register(block, &name, address);
        }
        this
    }

    fn visit(&self, visit: &mut dyn FnMut(&Node, usize, usize)) {
        self.nodes
            .iter()
            .zip(&self.arrays)
            .for_each(|(node, array)| node.visit(&mut array.elements(), 0, visit));
    }

    /// Runs the transfer, then stores the values that it has changed, and no others: members may share storage.
    pub(super) fn transfer(&self, transfer: impl FnOnce()) {
        if !self.options.is_reading {
            return transfer();
        }
        let before = self.copy.clone();
        transfer();
        let [old, new] = [&before, &self.copy].map(|copy| copy.as_ptr() as usize);
        self.visit(&mut |node, address, offset| {
            let [original, copy] = node.elements;
            if bytes_at(old + offset, copy.bytes) != bytes_at(new + offset, copy.bytes) {
                convert((copy, new + offset), (original, address), self.options.string_kind == 4);
            }
        });
    }
}
