//! The parameters that a policy fills, where they meet a caller's own headers.

use oas_mcp_table::{Fill, Location, Table, Tool};

use super::keys::{Place, cookie_name};

fn fills(tool: &Tool) -> impl Iterator<Item = (Place<'static>, Fill)> {
    tool.curation.withheld.iter().filter_map(|(path, fill)| {
        let param = tool.params.iter().find(|param| [param.argument] == **path)?;
        Some((Place { location: param.location, name: param.name }, *fill))
    })
}

/// Returns the places that the policy fills from variables.
pub(super) fn secret_places(tool: &Tool) -> impl Iterator<Item = Place<'static>> {
    fills(tool).filter(|(_, fill)| matches!(fill, Fill::Variable(_))).map(|(place, _)| place)
}

/// Returns the variables from which the policy fills this header, in any tool.
pub(super) fn variables_of_header(table: &Table, name: &str) -> impl Iterator<Item = &'static str> {
    table.tools.iter().flat_map(fills).filter_map(move |(place, fill)| match fill {
        Fill::Variable(variable) if place.is(Place::header(name)) => Some(variable),
        _ => None,
    })
}

/// Returns what is left of a caller's header without the header or the cookies that the policy fills with a constant.
pub(super) fn without_constants(tool: &Tool, name: &str, value: &str) -> Option<String> {
    let is_constant = |place: Place<'_>| {
        fills(tool).any(|(filled, fill)| filled.is(place) && matches!(fill, Fill::Constant(_)))
    };
    if !name.eq_ignore_ascii_case("cookie") {
        return (!is_constant(Place::header(name))).then(|| value.to_owned());
    }
    let is_free =
        |cookie: &&str| !is_constant(Place { location: Location::Cookie, name: cookie_name(cookie) });
    let kept: Vec<&str> = value.split(';').filter(is_free).collect();
    (!kept.is_empty()).then(|| kept.join(";").trim().to_owned())
}
