//! The Rust types of the tools' arguments, as a graph whose nodes name each other by index.

use proc_macro2::Ident;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Type {
    String,
    I64,
    U64,
    F64,
    Bool,
    /// Anything, where Rust has no honest type.
    Value,
    /// An object about which nothing more is known.
    Object,
    File,
    List(Box<Type>),
    Map(Box<Type>),
    Nullable(Box<Type>),
    Boxed(Box<Type>),
    Named(usize),
}

pub(super) struct Item {
    pub name: Ident,
    pub doc: String,
    /// The tool's name, if these are its arguments.
    pub tool: Option<&'static str>,
    pub shape: Shape,
}

pub(super) enum Shape {
    /// With `open`, the properties that it does not list are kept too.
    Struct {
        members: Vec<Member>,
        open: bool,
    },
    Strings(Vec<String>),
    Union(Vec<(Ident, Type)>),
}

pub(super) struct Member {
    pub name: String,
    pub doc: String,
    pub required: bool,
    pub of: Type,
}

impl Type {
    /// The item that is stored inside a value of this type, with no allocation between.
    fn inline_item(&mut self) -> Option<(usize, &mut Self)> {
        match self {
            Self::Nullable(inner) => inner.inline_item(),
            Self::Named(item) => Some((*item, self)),
            _ => None,
        }
    }
}

impl Shape {
    fn part(&mut self, index: usize) -> Option<&mut Type> {
        match self {
            Self::Struct { members, .. } => members.get_mut(index).map(|member| &mut member.of),
            Self::Union(variants) => variants.get_mut(index).map(|(_, of)| of),
            Self::Strings(_) => None,
        }
    }
}

/// Boxes each edge that would make a type contain itself.
pub(super) fn box_cycles(items: &mut [Item]) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let mut states = vec![State::New; items.len()];
    for root in 0..items.len() {
        let mut stack = if states[root] == State::New { vec![(root, 0)] } else { Vec::new() };
        while let Some((item, index)) = stack.pop() {
            states[item] = State::Open;
            let Some(part) = items[item].shape.part(index) else {
                states[item] = State::Done;
                continue;
            };
            stack.push((item, index + 1));
            match part.inline_item() {
                Some((inner, edge)) if states[inner] == State::Open => {
                    *edge = Type::Boxed(Box::new(Type::Named(inner)));
                }
                Some((inner, _)) if states[inner] == State::New => stack.push((inner, 0)),
                _ => {}
            }
        }
    }
}
