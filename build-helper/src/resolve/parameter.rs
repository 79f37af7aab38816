//! Parameters of every version, with their styles.

use std::borrow::Cow;
use std::collections::HashMap;

use oas_mcp_table::{Encoding, Location, Style};

use super::body::{Content, contents};
use super::{Family, Layered};
use crate::diagnostic::{Code, Finding, Report};
use crate::index::Operation;
use crate::load::{Document, Node};
use crate::text::nearest;

const LOCATIONS: [&str; 7] = ["path", "query", "header", "cookie", "querystring", "body", "formData"];
const STYLES: [(&str, Style); 8] = [
    ("simple", Style::Simple),
    ("label", Style::Label),
    ("matrix", Style::Matrix),
    ("form", Style::Form),
    ("spaceDelimited", Style::SpaceDelimited),
    ("pipeDelimited", Style::PipeDelimited),
    ("deepObject", Style::DeepObject),
    ("cookie", Style::Cookie),
];

/// A parameter whose name and `in` are known. Swagger's may still turn out to be the body.
pub(crate) struct Declared<'d> {
    pub name: Cow<'d, str>,
    pub within: &'static str,
    pub source: Layered<'d>,
}

pub(crate) struct Parameter<'d> {
    pub name: Cow<'d, str>,
    pub location: Location,
    pub required: bool,
    pub encoding: Encoding,
    pub schema: Option<&'d Node>,
    /// Its media type, if it is described by `content`.
    pub content: Option<Content<'d>>,
    pub source: Layered<'d>,
}

/// The path item's parameters and the operation's, which replace those of the same name and location.
pub(super) fn declared<'d>(
    document: &'d Document<'_>,
    operation: &Operation<'d>,
    report: &mut Report,
) -> Vec<Declared<'d>> {
    let mut all: Vec<Declared<'d>> = Vec::new();
    let mut positions = HashMap::new();
    let inherited = operation.item.iter().find_map(|layer| layer.get("parameters"));
    for (level, list) in [inherited, operation.node.get("parameters")].into_iter().enumerate() {
        let Some(list) =
            list.and_then(|list| document.follow(list).map_err(|finding| report.add(finding)).ok())
        else {
            continue;
        };
        if list.as_list().is_none() {
            report.flag(
                Code::BadParameter,
                list.place,
                format!("`parameters` must be a list, not {}", list.kind()),
            );
        }
        for node in list.as_list().unwrap_or_default() {
            let Some(source) = Layered::new(document, node, report) else { continue };
            let Some(found) =
                source.traced(report, |report| identify(&source).map_err(|f| report.add(f)).ok())
            else {
                continue;
            };
            let name = match found.within {
                "header" => found.name.to_ascii_lowercase(),
                "body" => String::new(),
                _ => found.name.to_string(),
            };
            let (position, first_level) = positions.entry((found.within, name)).or_insert((all.len(), level));
            if *position == all.len() {
                all.push(found);
                continue;
            }
            if std::mem::replace(first_level, level) == level {
                let message = format!(
                    "the {} parameter `{}` is listed twice; the last one counts",
                    found.within, found.name
                );
                report.flag(Code::RepeatedParameter, node.place, message);
            }
            all[*position] = found;
        }
    }
    all
}

fn identify<'d>(source: &Layered<'d>) -> Result<Declared<'d>, Finding> {
    let fault = |message: String| Finding::new(Code::BadParameter, message).at(source.node().place);
    if source.node().as_map().is_none() {
        return Err(fault(format!("a parameter must be a map, not {}", source.node().kind())));
    }
    let name = source.get("name").and_then(Node::text).filter(|name| !name.is_empty());
    let Some(written) = source.get("in") else {
        return Err(fault(format!("the parameter `{}` has no `in`", name.unwrap_or_default()))
            .help("say where it goes: `path`, `query`, `header` or `cookie`"));
    };
    let word = written.text().unwrap_or_default();
    let within =
        LOCATIONS.into_iter().find(|location| location.eq_ignore_ascii_case(&word)).ok_or_else(|| {
            let finding = fault(format!("`{word}` is not a place for a parameter")).at(written.place);
            finding.suggest(nearest(&word, LOCATIONS)).label("expected `path`, `query`, `header` or `cookie`")
        })?;
    let name = name.or((within == "body").then_some(Cow::Borrowed("body")));
    Ok(Declared {
        name: name.ok_or_else(|| fault("this parameter has no `name`".to_owned()))?,
        within,
        source: source.clone(),
    })
}

/// `None` for Swagger's `body` and `formData`, which are the request body.
pub(super) fn read<'d>(
    document: &'d Document<'_>,
    declared: &Declared<'d>,
    is_swagger: bool,
    report: &mut Report,
) -> Option<Parameter<'d>> {
    let Declared { name, source, .. } = declared;
    let location = match declared.within {
        "path" => Location::Path,
        "query" => Location::Query,
        "querystring" => Location::Querystring,
        "header" => Location::Header,
        "cookie" => Location::Cookie,
        _ => return None,
    };
    source.traced(report, |report| {
        let content =
            source.get("content").and_then(|content| contents(document, content, report).into_iter().next());
        let encoding = match &content {
            Some(content) => match content.media_type.family() {
                Family::Json | Family::Any => Encoding::new(Style::Json, false),
                Family::Form if location == Location::Querystring => Encoding::FORM,
                _ => Encoding::new(Style::Text, false),
            },
            None if source.get("collectionFormat").is_some()
                || is_swagger && source.get("style").is_none() =>
            {
                collection_format(source, location, report)
            }
            None => style(source, location, report),
        };
        // In Swagger, and in careless conversions from it, the parameter is its own schema.
        let own = (source.get("type").or(source.get("enum"))).map(|_| source.node());
        let schema = content.as_ref().and_then(Content::schema).or(source.get("schema")).or(own);
        let required = source.flag("required", report) == Some(true) || location == Location::Path;
        Some(Parameter {
            name: name.clone(),
            location,
            required,
            encoding,
            schema,
            content,
            source: source.clone(),
        })
    })
}

/// Reads `style`, `explode` and `allowReserved`, of a parameter or of a form's field.
pub(super) fn style(source: &Layered<'_>, location: Location, report: &mut Report) -> Encoding {
    let usual = oas_mcp_table::Param::new("", location).encoding.style;
    let style = source.get("style").map_or(usual, |written| {
        let word = written.text().unwrap_or_default();
        let Some((_, style)) = STYLES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&word)) else {
            let finding =
                Finding::new(Code::BadParameter, format!("`{word}` is not a style")).at(written.place);
            report.add(finding.suggest(nearest(&word, STYLES.map(|(name, _)| name))));
            return usual;
        };
        let fits = match style {
            Style::Simple => matches!(location, Location::Path | Location::Header),
            Style::Label | Style::Matrix => location == Location::Path,
            Style::Cookie => location == Location::Cookie,
            Style::Form => !matches!(location, Location::Path | Location::Header),
            _ => location == Location::Query,
        };
        if fits {
            return style;
        }
        // Both join with commas, and differ only in what their own location needs.
        if matches!(style, Style::Simple | Style::Form) {
            report.flag(
                Code::SloppyKeyword,
                written.place,
                format!("the style `{word}` does not belong here; items are joined by commas"),
            );
        } else {
            report.flag(
                Code::BadParameter,
                written.place,
                format!("the style `{word}` has no meaning in this part of a request"),
            );
        }
        usual
    });
    let explodes = matches!(style, Style::Form | Style::Cookie) && source.str_at("style") != Some("simple");
    Encoding {
        allow_reserved: source.flag("allowReserved", report) == Some(true),
        ..Encoding::new(style, source.flag("explode", report).unwrap_or(explodes))
    }
}

pub(super) fn collection_format(source: &Layered<'_>, location: Location, report: &mut Report) -> Encoding {
    let usual = oas_mcp_table::Param::new("", location).encoding;
    if source.str_at("type") != Some("array") && source.get("collectionFormat").is_none() {
        return usual;
    }
    let written = source.get("collectionFormat");
    let encoding = match written.and_then(Node::as_str).unwrap_or("csv") {
        "csv" => Encoding { explode: false, ..usual },
        "ssv" => Encoding::new(Style::SpaceDelimited, false),
        "tsv" => Encoding::new(Style::TabDelimited, false),
        "pipes" => Encoding::new(Style::PipeDelimited, false),
        "multi" => usual,
        other => {
            let finding = Finding::new(Code::BadParameter, format!("`{other}` is not a collection format"));
            let finding = finding.at(written.unwrap_or(source.node()).place);
            report.add(finding.help("the formats are csv, ssv, tsv, pipes and multi"));
            usual
        }
    };
    let inner = source.get("items").filter(|items| items.str_at("type") == Some("array"));
    let inner_delimiter = inner.map(|inner| match inner.str_at("collectionFormat") {
        Some("ssv") => ' ',
        Some("tsv") => '\t',
        Some("pipes") => '|',
        _ => ',',
    });
    Encoding { inner_delimiter, ..encoding }
}
