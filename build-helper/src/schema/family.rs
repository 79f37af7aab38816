//! The schemas that describe one value together, through `$ref` and `allOf`.
//!
//! Authors use `allOf` as inheritance, and JSON Schema does not read it so: a closed parent would refuse its
//! child's fields, and a parent that lists its children would loop. A member is lowered knowing the others.

use crate::load::{Document, Node};

const MAX_MEMBERS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Family<'d>(Vec<&'d Node>);

impl<'d> Family<'d> {
    pub fn alone(node: &'d Node) -> Self {
        Self(vec![node])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn contains(&self, node: &Node) -> bool {
        self.0.iter().any(|member| member.id() == node.id())
    }

    /// This family, `node`, and everything that `node` inherits from.
    pub fn with(&self, node: &'d Node, document: &'d Document<'_>) -> Self {
        let mut family = self.clone();
        let mut pending = vec![node];
        while let Some(next) = pending.pop() {
            if family.0.len() < MAX_MEMBERS && !family.contains(next) {
                family.0.push(next);
                pending.extend(next.items_at("allOf").iter().take(MAX_MEMBERS));
                pending.extend(next.get("$ref").and_then(|reference| document.target(reference).ok()));
            }
        }
        family
    }

    pub fn is_read_only(&self, name: &str, document: &'d Document<'_>) -> bool {
        let declarations = self.0.iter().filter_map(|member| member.get("properties")?.get(name));
        declarations
            .flat_map(|property| Self::default().with(property, document).0)
            .any(|part| part.is_set("readOnly"))
    }

    /// Whether `closed` would refuse a property that the rest of the family, or a subtype, declares.
    pub fn outgrows(&self, closed: &'d Node, document: &'d Document<'_>) -> bool {
        let is_new =
            |(name, _): (&str, &Node)| closed.get("properties").and_then(|own| own.step(name)).is_none();
        let adds = |family: &Self| family.0.iter().any(|member| member.entries_at("properties").any(is_new));
        closed.get("discriminator").is_some() && alternatives(closed).next().is_none()
            || adds(self)
            || alternatives(closed).any(|branch| adds(&Self::default().with(branch, document)))
    }

    /// Whether the value is already known to be one of `parent`'s alternatives.
    pub fn has_chosen(&self, parent: &'d Node, document: &'d Document<'_>) -> bool {
        let targets = alternatives(parent).filter_map(|branch| document.target(branch.get("$ref")?).ok());
        targets
            .filter(|target| target.id() != parent.id())
            .any(|target| self.contains(target) && Self::default().with(target, document).contains(parent))
    }

    /// Whether `target` means something else in this family than alone, so that its definition will not do.
    pub fn alters(&self, target: &'d Node, document: &'d Document<'_>) -> bool {
        if self.0.len() < 2 {
            return false;
        }
        let own = Self::default().with(target, document);
        let others = Self(self.0.iter().copied().filter(|member| !own.contains(member)).collect());
        own.0.iter().any(|member| {
            let mut required = member.items_at("required").iter().filter_map(Node::as_str);
            required.any(|name| others.is_read_only(name, document) && !own.is_read_only(name, document))
                || is_closed(member) && others.outgrows(member, document) && !own.outgrows(member, document)
                || others.has_chosen(member, document)
        })
    }
}

pub(super) fn is_closed(node: &Node) -> bool {
    node.get("additionalProperties").and_then(Node::truth) == Some(false)
}

fn alternatives(node: &Node) -> impl Iterator<Item = &Node> {
    node.items_at("oneOf").iter().chain(node.items_at("anyOf"))
}
