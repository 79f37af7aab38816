//! Says what happened and what to do next, for each status that is not a plain success.

use oas_mcp_table::text::abridged;
use oas_mcp_table::{Location, Risk, Tool};

use super::api::ApiTool;
use crate::response::{POLLING_HEADERS, RawResponse};
use crate::types::{MAY_HAVE_RUN, Object};
use crate::upstream::UpstreamResponse;

const PROBABLY_WRITTEN: &str = "The API answered this write with a redirect, so the write probably happened. Do not \
                                send it again; read the record to make sure.";

/// Returns the advice on a response that is no result.
pub(super) fn advice(received: &UpstreamResponse, tool: ApiTool<'_>) -> String {
    let response = &received.response;
    let is_read = tool.definition.risk == Risk::Read;
    let wait = wait_asked_for(response);
    match response.status.as_u16() {
        304 => "The resource has not changed; call without the conditional header to get it again.".into(),
        301 | 307 | 308 if !is_read => {
            "The API's redirect was not followed, because a write is sent only once. It asks for the write at another \
             address, so it probably did not happen; check that, and if the API has moved, change the base URL."
                .into()
        }
        300..=399 if !is_read => PROBABLY_WRITTEN.into(),
        300..=399 => {
            let reason = received.unfollowed_because.as_deref().unwrap_or("it names no usable place");
            format!("The API's redirect was not followed, because {reason}. If the API has moved, change the base URL.")
        }
        400.. if received.is_from_storage => format!(
            "This answer is from {}, to which the API redirected, and which got no credential. The link may have \
             expired; a second call gets a new one.",
            received.url.origin().ascii_serialization()
        ),
        _ if response.is_rate_limited() => {
            format!("The API's rate limit is reached; wait {} before calling again.", wait.as_deref().unwrap_or("a while"))
        }
        400 | 422 => "The API refused the request as invalid; correct the arguments as its reply says and call again.".into(),
        401 | 403 => received.credential_advice.clone(),
        status @ (404 | 410) => format!(
            "Nothing was found there; check the identifiers in the arguments, and that the credential may see it.{}{}",
            received.credential_advice,
            about_base_path(tool).filter(|_| status == 404).unwrap_or_default()
        ),
        408 if is_read => "The API timed out while it waited for the request; try again.".into(),
        408 => format!("The API timed out, and a write is sent only once. {MAY_HAVE_RUN}"),
        409 | 412 | 423 => "The request conflicts with the resource's current state; read it again before you retry.".into(),
        407 => "A proxy wants credentials; the user must put them in the proxy variable's URL.".into(),
        413 => "The request is too large for the API; send less at once.".into(),
        400..=499 => "The API refused the request; the same call will fail again, so change it as the reply says.".into(),
        _ if !is_read => format!("The API failed while it handled this write. {MAY_HAVE_RUN}"),
        _ => format!("The API itself failed; try again {}.", wait.map_or("later".to_owned(), |wait| format!("in {wait}"))),
    }
}

/// Returns the advice for a 404 on a path value with a slash, since documents often do not say how the API takes one.
pub(super) fn about_slashes(tool: &Tool, arguments: &Object) -> Option<String> {
    let has_slash =
        |name| arguments.get(name).and_then(|value| value.as_str()).is_some_and(|text| text.contains('/'));
    let in_path =
        tool.params.iter().filter(|param| param.location == Location::Path && has_slash(param.argument));
    let param = in_path.min_by_key(|param| param.multi_segment)?;
    let (sent, wanted) =
        if param.multi_segment { ("as they are", "as %2F") } else { ("as %2F", "as they are") };
    // A policy names an argument as the document does.
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    let name = if param.name.chars().all(is_plain) { param.name } else { param.argument };
    let key = if name.contains('.') { format!("\"{name}\"") } else { name.to_owned() };
    Some(format!(
        "The slashes in `{}` were sent {sent}. If the API takes them {wanted}, the user can set \
         `arguments.{key}.slashes = {}` in a policy.",
        param.argument, !param.multi_segment
    ))
}

/// Returns the note for a result that is not the end of the matter.
pub(super) fn note_on_result(
    received: &UpstreamResponse,
    tool: ApiTool<'_>,
    may_call: &dyn Fn(&Tool) -> bool,
) -> Option<String> {
    match received.response.status.as_u16() {
        202 => Some(how_to_poll(received, tool, may_call)),
        302 | 303 if tool.definition.risk != Risk::Read => Some(PROBABLY_WRITTEN.to_owned()),
        300..=399 => {
            let reason = received.redactor.clone().text(received.unfollowed_because.clone()?);
            Some(format!("The redirect was not followed, because {reason}."))
        }
        _ => None,
    }
}

fn how_to_poll(received: &UpstreamResponse, tool: ApiTool<'_>, may_call: &dyn Fn(&Tool) -> bool) -> String {
    let response = &received.response;
    let when = wait_asked_for(response).map_or("later".to_owned(), |wait| format!("in {wait}"));
    let place = POLLING_HEADERS
        .iter()
        .find_map(|name| Some((name, received.url.join(response.header(*name)?).ok()?)));
    let next = match place {
        Some((header, url)) => {
            let reader = tool
                .api
                .routes
                .tool_for(&tool.api.upstream.address.base, &url)
                .filter(|reader| may_call(reader));
            let with = reader.map(|reader| format!(" with `{}`", reader.name)).unwrap_or_default();
            format!("Poll the address in `{header}`{with} {when}")
        }
        None if tool.definition.risk == Risk::Read => format!("If the result is missing, call again {when}"),
        None => format!("Check {when} with a reading tool, by any id or link in the reply"),
    };
    let warning = if tool.definition.risk == Risk::Read { "" } else { ", and do not send the write again" };
    format!("The API has accepted the request, and may not have finished it. {next}{warning}.")
}

fn wait_asked_for(response: &RawResponse) -> Option<String> {
    response.retry_after().map(|wait| format!("{} s", wait.as_secs_f64().ceil()))
}

/// Users often give only a host as the base URL, although it replaces the document's path as well.
fn about_base_path(ApiTool { api, definition, .. }: ApiTool<'_>) -> Option<String> {
    let base = &api.upstream.address.base;
    let documented =
        Some(api.table.replaced_base_url).filter(|url| !url.is_empty()).unwrap_or(api.table.base_url);
    // A server may be relative, or have a placeholder for its host.
    let after_host = documented.split_once("//").map(|(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
    let path = after_host.unwrap_or(documented).trim_end_matches('/');
    let is_left_out = path.starts_with('/')
        && !path.contains('{')
        && !base.path().trim_end_matches('/').ends_with(path)
        && !definition.fetches_links();
    is_left_out.then(|| {
        format!(
            " The document's server ends in `{}`, and the base URL does not; if every call fails so, the user must add \
             that path to {}.",
            abridged(path, 200),
            api.upstream.address.audience.option("base_url")
        )
    })
}
