//! JSON Schema's own ways to name a target: `$id`, `$anchor`, and pointers from an enclosing schema.

use std::collections::HashMap;

use url::Url;

use super::node::{Node, NodeId};

/// The way from a file's root to a node, as indexes among each parent's children.
type Trail = Vec<usize>;

/// Built for a file only when a plain pointer from its root finds nothing.
#[derive(Debug, Default)]
pub(super) struct Scopes {
    resources: Vec<Resource>,
    by_url: HashMap<Url, usize>,
    /// The innermost resource around each reference.
    around: HashMap<NodeId, usize>,
    anchors: HashMap<String, Vec<(usize, Trail)>>,
}

/// The file itself, or a schema that has an `$id` or its own `$defs`.
#[derive(Debug)]
struct Resource {
    trail: Trail,
    url: Url,
    parent: usize,
}

impl Scopes {
    pub fn of(root: &Node) -> Self {
        let nowhere = Url::parse("https://document.invalid/").expect("the URL is a constant");
        let url = root.str_at("$self").or(root.str_at("$id")).and_then(|own| nowhere.join(own).ok());
        let mut scopes = Self::default();
        scopes.by_url.extend(url.clone().map(|url| (url, 0)));
        scopes.resources.push(Resource { trail: Vec::new(), url: url.unwrap_or(nowhere), parent: 0 });
        scopes.visit(root, &mut Vec::new(), 0);
        scopes
    }

    fn visit(&mut self, node: &Node, trail: &mut Trail, mut resource: usize) {
        let id = node.str_at("$id");
        let has_definitions = node.get("$defs").is_some() || node.get("definitions").is_some();
        if !trail.is_empty() && (id.is_some() || has_definitions) {
            let outer = &self.resources[resource].url;
            let mut url = id.and_then(|id| outer.join(id).ok()).unwrap_or_else(|| outer.clone());
            url.set_fragment(None);
            if id.is_some() {
                self.by_url.entry(url.clone()).or_insert(self.resources.len());
            }
            self.resources.push(Resource { trail: trail.clone(), url, parent: resource });
            resource = self.resources.len() - 1;
        }
        let draft_7_anchor = id.and_then(|id| id.strip_prefix('#'));
        for anchor in
            [node.str_at("$anchor"), node.str_at("$dynamicAnchor"), draft_7_anchor].into_iter().flatten()
        {
            self.anchors.entry(anchor.to_owned()).or_default().push((resource, trail.clone()));
        }
        for reference in ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|key| node.get(key))
        {
            self.around.insert(reference.id(), resource);
        }
        for (index, child) in node.children().enumerate() {
            trail.push(index);
            self.visit(child, trail, resource);
            trail.pop();
        }
    }

    pub fn resource_around(&self, reference: &Node) -> usize {
        self.around.get(&reference.id()).copied().unwrap_or(0)
    }

    /// The resource whose `$id` is `address`, as seen from inside `from`.
    pub fn resource_named(&self, from: usize, address: &str) -> Option<usize> {
        self.by_url.get(&self.resources[from].url.join(address).ok()?).copied()
    }

    /// The nodes of a resource and of those around it, from the inside out.
    pub fn outwards<'n>(&self, root: &'n Node, from: usize) -> impl Iterator<Item = &'n Node> {
        std::iter::successors(Some(from), |&resource| (resource > 0).then(|| self.resources[resource].parent))
            .filter_map(move |resource| follow(root, &self.resources[resource].trail))
    }

    pub fn anchor<'n>(&self, root: &'n Node, from: usize, name: &str) -> Option<&'n Node> {
        let places = self.anchors.get(name)?;
        let (_, trail) = places.iter().find(|(resource, _)| *resource == from).or(places.first())?;
        follow(root, trail)
    }

    pub fn anchor_names(&self) -> impl Iterator<Item = &str> {
        self.anchors.keys().map(String::as_str)
    }
}

fn follow<'n>(root: &'n Node, trail: &[usize]) -> Option<&'n Node> {
    trail.iter().try_fold(root, |node, &index| node.children().nth(index))
}
