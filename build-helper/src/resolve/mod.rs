//! The fourth stage: a selected operation of any version, read into one model with its references followed.

mod body;
mod media;
mod parameter;
mod reply;
mod security;
mod server;

pub(crate) use body::{Content, FieldEncoding, RequestBody, Shape};
pub(crate) use media::{Family, MediaType};
pub(crate) use parameter::Parameter;
pub(crate) use reply::Replies;
pub(crate) use security::{Requirement, SecuritySchemes};
pub(crate) use server::{check_base_url, first_server};

use crate::diagnostic::{Code, Report};
use crate::index::Operation;
use crate::load::{Dialect, Document, Node};

pub(crate) struct Resolved<'d> {
    pub parameters: Vec<Parameter<'d>>,
    pub body: Option<RequestBody<'d>>,
    pub replies: Replies<'d>,
}

pub(crate) fn resolve<'d>(
    document: &'d Document<'_>,
    operation: &Operation<'d>,
    report: &mut Report,
) -> Resolved<'d> {
    report.extend(operation.flaws.iter().cloned());
    report_own_repeats(operation.node, report);
    report.extend(crate::index::misspelt(
        operation.node,
        &["parameters", "requestBody", "security", "operationId"],
        &[],
    ));
    let declared = parameter::declared(document, operation, report);
    let body = match operation.node.get("requestBody") {
        Some(body) => body::request_body(document, body, report),
        None => body::from_parameters(document, operation, &declared, report),
    };
    let is_swagger = document.dialect == Dialect::Swagger2;
    let parameters =
        declared.iter().filter_map(|found| parameter::read(document, found, is_swagger, report)).collect();
    Resolved { parameters, body, replies: reply::replies(document, operation) }
}

/// An object behind any number of references. A key beside a `$ref` overrides the target's.
#[derive(Clone)]
pub(crate) struct Layered<'d>(Vec<&'d Node>);

impl<'d> Layered<'d> {
    fn new(document: &'d Document<'_>, node: &'d Node, report: &mut Report) -> Option<Self> {
        let layers = document.chain(node).map_err(|finding| report.add(finding)).ok()?;
        for layer in &layers {
            report_repeats(document, layer, report);
        }
        Some(Self(layers))
    }

    pub fn node(&self) -> &'d Node {
        self.0[self.0.len() - 1]
    }

    fn holder(&self, key: &str) -> &'d Node {
        self.0.iter().find(|layer| layer.get(key).is_some()).unwrap_or(&self.0[0])
    }

    pub fn get(&self, key: &str) -> Option<&'d Node> {
        self.holder(key).get(key)
    }

    pub fn str_at(&self, key: &str) -> Option<&'d str> {
        self.get(key)?.as_str()
    }

    fn flag(&self, key: &str, report: &mut Report) -> Option<bool> {
        flag(self.holder(key), key, report)
    }

    /// Runs `read` so that its findings name the references that led here.
    pub fn traced<T>(&self, report: &mut Report, read: impl FnOnce(&mut Report) -> T) -> T {
        let references = self.0.iter().filter_map(|layer| layer.get("$ref")).map(|reference| reference.place);
        let outer = report.trace(report.via().iter().copied().chain(references).collect());
        let result = read(report);
        report.trace(outer);
        result
    }
}

/// A boolean member, with a warning if it is written as something else.
pub(crate) fn flag(node: &Node, key: &str, report: &mut Report) -> Option<bool> {
    let value = node.get(key)?;
    match value.truth() {
        None => report.flag(
            Code::SloppyKeyword,
            value.place,
            format!("`{key}` must be true or false; it is ignored"),
        ),
        Some(truth) if value.as_str().is_some() => {
            report.flag(
                Code::QuotedScalar,
                value.place,
                format!("`{key}` is a string; it is read as {truth}"),
            );
        }
        Some(_) => {}
    }
    value.truth()
}

/// Warns of each repeated key in and under a node.
pub(crate) fn report_repeats(document: &Document<'_>, node: &Node, report: &mut Report) {
    if document.files.has_repeated_keys() {
        report_own_repeats(node, report);
        node.children().for_each(|child| report_repeats(document, child, report));
    }
}

pub(crate) fn report_own_repeats(node: &Node, report: &mut Report) {
    for (key, earlier) in node.as_map().into_iter().flat_map(crate::load::Map::shadowed) {
        let place = node.step(key).unwrap_or(earlier).place;
        report.flag(Code::RepeatedKey, place, format!("`{key}` is written twice; the last one counts"));
    }
}
