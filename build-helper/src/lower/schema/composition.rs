//! The schemas that describe one value together, through `$ref` and `allOf`.
//!
//! Authors use `allOf` as inheritance, and JSON Schema does not read it so: a closed parent would refuse its
//! child's fields, and a parent that lists its children would loop. So each member is lowered with the others in view.

use super::direction::Direction;
use crate::document::{Document, Follow, Node, extend_schema_parts, is_closed_schema};

const MAX_MEMBERS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Composition<'d> {
    members: Vec<&'d Node>,
    /// If this is a subtype that is listed beside its base, how many of the first members are that base's.
    of_base: usize,
    /// The schemas around a `then`, an `else` or a dependency. They say which properties exist, but they do not
    /// open a closed schema as a member does.
    around: Vec<&'d Node>,
}

impl<'d> Composition<'d> {
    /// Returns `node` without what it inherits from.
    pub fn alone(node: &'d Node) -> Self {
        Self { members: vec![node], ..Self::default() }
    }

    /// Returns `node` and everything that it inherits from.
    fn of(node: &'d Node, document: &'d Document<'_>) -> Self {
        Self::default().with(node, document)
    }

    /// Returns the members beside which each subtype of `base` is lowered.
    pub fn beside(base: &'d Node, document: &'d Document<'_>) -> Self {
        let members = Self::of(base, document).members;
        Self { of_base: members.len(), members, around: Vec::new() }
    }

    /// Returns the start of a composition for something that these members demand under a condition.
    pub fn for_consequence(&self) -> Self {
        Self { around: self.with_those_around().collect(), ..Self::default() }
    }

    pub fn is_beside_base(&self) -> bool {
        self.of_base > 0
    }

    /// Whether `node` is part of the base that this subtype is listed beside.
    pub fn is_of_base(&self, node: &Node) -> bool {
        self.members[..self.of_base].iter().any(|member| member.id() == node.id())
    }

    pub fn members(&self) -> &[&'d Node] {
        &self.members
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.around.is_empty()
    }

    fn contains(&self, node: &Node) -> bool {
        self.members.iter().any(|member| member.id() == node.id())
    }

    /// Returns these members, `node`, and everything that `node` inherits from.
    pub fn with(&self, node: &'d Node, document: &'d Document<'_>) -> Self {
        let mut members = self.members.clone();
        if members.len() < MAX_MEMBERS && !self.contains(node) {
            members.push(node);
            extend_schema_parts(document, &mut members, self.members.len(), Follow::Inheritance, MAX_MEMBERS);
        }
        Self { members, of_base: self.of_base, around: self.around.clone() }
    }

    fn with_those_around(&self) -> impl Iterator<Item = &'d Node> {
        self.members.iter().chain(&self.around).copied()
    }

    pub fn has_property(&self, name: &str) -> bool {
        self.with_those_around()
            .any(|member| member.get("properties").is_some_and(|properties| properties.get(name).is_some()))
    }

    pub fn property_names(&self) -> impl Iterator<Item = &'d str> {
        self.with_those_around().flat_map(|member| member.entries_at("properties")).map(|(name, _)| name)
    }

    /// Whether any member declares that this property travels only in the other direction.
    pub fn is_absent(&self, property: &str, direction: Direction, document: &'d Document<'_>) -> bool {
        let declarations =
            self.with_those_around().filter_map(|member| member.get("properties")?.get(property));
        declarations
            .flat_map(|schema| Self::of(schema, document).members)
            .any(|part| part.is_set(direction.absent_keyword()))
    }

    /// Whether the schema `closed` would refuse a property that a member, or one of its own subtypes, declares.
    pub fn extends(&self, closed: &'d Node, document: &'d Document<'_>) -> bool {
        let is_listed = |name: &str| closed.get("properties").and_then(|own| own.step(name)).is_some();
        let adds_property = |composition: &Self| {
            let mut properties =
                composition.members.iter().flat_map(|member| member.entries_at("properties"));
            properties.any(|(name, _)| !is_listed(name))
        };
        // A discriminator without alternatives means that subtypes refer to this schema from elsewhere.
        let has_unlisted_subtypes =
            closed.get("discriminator").is_some() && alternatives(closed).next().is_none();
        has_unlisted_subtypes
            || adds_property(self)
            || alternatives(closed).any(|branch| adds_property(&Self::of(branch, document)))
    }

    /// Whether a member is one of `parent`'s alternatives and inherits from it, so that the choice is made.
    pub fn has_subtype_of(&self, parent: &'d Node, document: &'d Document<'_>) -> bool {
        let targets = alternatives(parent).filter_map(|branch| document.target(branch.get("$ref")?).ok());
        let mut subtypes = targets.filter(|target| target.id() != parent.id());
        subtypes.any(|subtype| self.contains(subtype) && Self::of(subtype, document).contains(parent))
    }

    /// Whether `target` means something else among these members than alone, so that its shared definition will not do.
    pub fn changes_meaning_of(
        &self,
        target: &'d Node,
        direction: Direction,
        document: &'d Document<'_>,
    ) -> bool {
        if self.members.len() + self.around.len() < 2 {
            return false;
        }
        let own = Self::of(target, document);
        let others = Self {
            members: self.members.iter().copied().filter(|member| !own.contains(member)).collect(),
            of_base: 0,
            around: self.around.clone(),
        };
        let becomes_absent = |name: &str| {
            others.is_absent(name, direction, document) && !own.is_absent(name, direction, document)
        };
        let must_open = |member| {
            direction == Direction::Request
                && is_closed_schema(member)
                && others.extends(member, document)
                && !own.extends(member, document)
        };
        own.members.iter().any(|member| {
            member.items_at("required").iter().filter_map(Node::as_str).any(becomes_absent)
                || must_open(member)
                || others.has_subtype_of(member, document)
        })
    }
}

pub(super) fn alternatives(node: &Node) -> impl Iterator<Item = &Node> {
    node.items_at("oneOf").iter().chain(node.items_at("anyOf"))
}
