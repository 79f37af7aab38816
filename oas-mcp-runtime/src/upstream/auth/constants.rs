//! Keeps a caller's headers from replacing what a policy fills with a constant.

use oas_mcp_table::{Fill, Location, Tool};

use super::keys::{Place, cookie_name};

/// Returns what is left of a caller's header without the header or the cookies that the policy fills with a constant.
pub(super) fn without_constants(tool: &Tool, name: &str, value: &str) -> Option<String> {
    let is_constant = |place: Place<'_>| {
        let param =
            tool.params.iter().find(|param| place.is(Place { location: param.location, name: param.name }));
        let fill = param
            .and_then(|param| tool.curation.withheld.iter().find(|(path, _)| [param.argument] == **path));
        matches!(fill, Some((_, Fill::Constant(_))))
    };
    if !name.eq_ignore_ascii_case("cookie") {
        return (!is_constant(Place::header(name))).then(|| value.to_owned());
    }
    let is_free =
        |cookie: &&str| !is_constant(Place { location: Location::Cookie, name: cookie_name(cookie) });
    let kept: Vec<&str> = value.split(';').filter(is_free).collect();
    (!kept.is_empty()).then(|| kept.join(";").trim().to_owned())
}
