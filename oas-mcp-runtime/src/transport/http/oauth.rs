//! The HTTP transports as an OAuth 2.1 resource server: metadata (RFC 9728) and challenges (RFC 6750).

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use http::request::Parts;
use http::{HeaderValue, Method, StatusCode, header};
use serde_json::{Value, json};

use super::guard::take_bearer;
use super::{Refusal, Response, text};
use crate::issuer::{Issuer, Rejection};
use crate::record::Record;
use crate::{Caller, Failure, Server};

pub(super) const METADATA: &str = "/.well-known/oauth-protected-resource";

pub(super) fn metadata(server: &Server, request: &Parts) -> Option<Response> {
    let issuer = server
        .0
        .issuer
        .as_ref()
        .filter(|_| request.method == Method::GET && request.uri.path().starts_with(METADATA))?;
    let mut document = json!({"resource": issuer.audience, "authorization_servers": [issuer.name], "bearer_methods_supported": ["header"]});
    let scopes = server.0.rules.basic_scopes();
    if !scopes.is_empty() {
        document["scopes_supported"] = scopes.into_iter().collect();
    }
    let mut response = text(StatusCode::OK, document.to_string());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Some(response)
}

/// Checks the caller's token, and leaves who they are in its place.
pub(super) async fn authenticate(server: &Server, request: &mut Parts) -> Result<(), Refusal> {
    let Some(issuer) = &server.0.issuer else { return Ok(()) };
    let unauthorized = |error, reason| {
        challenge(
            issuer,
            Refusal::new(StatusCode::UNAUTHORIZED, reason),
            error,
            server.0.rules.basic_scopes(),
        )
    };
    let token = take_bearer(request).ok_or_else(|| unauthorized(None, "a bearer token is required"))?;
    let identity = issuer.verify(&token).await.map_err(|rejection| match rejection {
        Rejection::Invalid(reason) => unauthorized(Some("invalid_token"), reason),
        Rejection::Unavailable => Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the token cannot be checked, since its issuer does not answer",
        ),
    })?;
    request.extensions.insert(Arc::new(identity));
    Ok(())
}

/// Tells a client which scope would let it make this call. The executor is what enforces the rules.
pub(super) fn step_up(server: &Server, request: &Parts, body: &[u8]) -> Result<(), Refusal> {
    let Some(issuer) = server.0.issuer.as_ref().filter(|_| !server.0.rules.is_empty()) else { return Ok(()) };
    let message: Value = serde_json::from_slice(body).unwrap_or_default();
    let call = &message["params"];
    let Some(name) = call["name"].as_str().filter(|_| message["method"] == "tools/call") else {
        return Ok(());
    };
    let tool = crate::mcp::tool_meant(server, name, call["arguments"]["name"].as_str());
    let caller = Caller::from(request.clone());
    let held = caller.identity().map_or(&[][..], |identity| &identity.scopes);
    let Some(scopes) =
        server.0.rules.scopes_for(tool, held).filter(|_| !server.0.rules.permit(&caller, tool))
    else {
        return Ok(());
    };
    Record::refused(tool.to_owned(), &caller, Failure::forbidden(tool));
    let refusal = Refusal::new(StatusCode::FORBIDDEN, "the token's scope does not cover this tool");
    Err(challenge(issuer, refusal, Some("insufficient_scope"), scopes))
}

fn challenge(issuer: &Issuer, refusal: Refusal, error: Option<&str>, scopes: BTreeSet<&str>) -> Refusal {
    let (origin, path) =
        (issuer.resource.origin().ascii_serialization(), issuer.resource.path().trim_end_matches('/'));
    let mut text = format!("Bearer resource_metadata=\"{origin}{METADATA}{path}\"");
    if let Some(error) = error {
        _ = write!(text, ", error=\"{error}\", error_description=\"{}\"", refusal.reason);
    }
    if !scopes.is_empty() {
        _ = write!(text, ", scope=\"{}\"", Vec::from_iter(scopes).join(" "));
    }
    refusal.challenge(text)
}
