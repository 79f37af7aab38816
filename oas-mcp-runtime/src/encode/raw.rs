//! A raw request tool's arguments as a request.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use oas_mcp_table::Encoding;
use serde_json::Value;
use url::Url;

use super::{Escape, Request, has_dot_segment, style};
use crate::Failure;
use crate::typed::Object;

/// Frameworks take the method from a member of this name.
const OVERRIDE: &str = "_method";

/// `objection` says why a method and a path may not be called.
pub(crate) fn request(
    server: &Url,
    arguments: &Object,
    objection: &dyn Fn(&str, &str) -> Option<String>,
) -> Result<Request, Failure> {
    let text = |name: &str| arguments.get(name).and_then(Value::as_str).unwrap_or_default();
    let (method, written) = (text("method"), text("path"));
    let path = written.split('/').map(|segment| Escape::Path.apply(segment)).collect::<Vec<_>>().join("/");
    let decoded = percent_encoding::percent_decode_str(&path).decode_utf8_lossy();
    if !path.starts_with('/')
        || has_dot_segment(&path)
        || decoded.contains(|sign: char| sign.is_control() || "?#;\\%".contains(sign))
    {
        let fault = "must begin with `/`, and hold no `.` or `..` segment and none of `?#;%\\`, once decoded; the query goes in `query`";
        return Err(Failure::argument("path", fault));
    }
    if let Some(why) = objection(method, &path) {
        return Err(Failure::new(format!("Nothing was sent, because {why}.")));
    }
    let [query, body] = ["query", "body"].map(|name| arguments.get(name));
    let members = query.and_then(Value::as_object).into_iter().flatten();
    let members: Vec<String> =
        members.flat_map(|(name, value)| style::members(name, value, Encoding::FORM)).collect();
    let mut names = members.iter().filter_map(|member| member.split('=').next());
    if names.any(|name| name.eq_ignore_ascii_case(OVERRIDE))
        || body.is_some_and(|body| body.get(OVERRIDE).is_some())
    {
        return Err(Failure::argument(OVERRIDE, "could change the request's method"));
    }
    let mut url = server.clone();
    url.set_path(&format!("{}{path}", server.path().trim_end_matches('/')));
    url.set_query(Some(&*members.join("&")).filter(|query| !query.is_empty()));
    let mut headers =
        HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"))]);
    headers.extend(body.map(|_| (CONTENT_TYPE, HeaderValue::from_static("application/json"))));
    let method = Method::from_bytes(method.as_bytes()).expect("the schema lists the methods");
    Ok(Request { method, url, headers, body: body.map(Value::to_string).unwrap_or_default().into() })
}
