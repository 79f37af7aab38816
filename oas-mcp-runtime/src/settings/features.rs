//! Every build knows every option, so that one which it lacks is refused and never ignored.

use super::{ServerSettings, Transport};
use crate::Error;
use crate::api::ApiPlan;

pub(crate) fn require_features(server: &ServerSettings, apis: &[ApiPlan]) -> Result<(), Error> {
    let any = |is_set: fn(&super::ApiSettings) -> bool| apis.iter().any(|api| is_set(&api.settings));
    let has_oauth = server.oauth_issuer.is_some() || server.oauth_audience.is_some();
    let needs = [
        ("--oauth-issuer", has_oauth, "oauth", cfg!(feature = "oauth")),
        ("--exchange-audience", any(|api| api.exchange_audience.is_some()), "oauth", cfg!(feature = "oauth")),
        ("--upload-dir", any(|api| api.upload_dir.is_some()), "uploads", cfg!(feature = "uploads")),
        ("--confirm", server.confirm, "confirm", cfg!(feature = "confirm")),
        ("--metrics-bind", server.metrics_bind.is_some(), "prometheus", cfg!(feature = "prometheus")),
        ("--transport sse", server.transport == Transport::Sse, "sse", cfg!(feature = "sse")),
    ];
    if let Some((option, _, feature, _)) =
        needs.into_iter().find(|(_, is_set, _, is_built)| *is_set && !is_built)
    {
        return Err(Error::new(format!("{option} needs the feature `{feature}` of oas-mcp-runtime")));
    }
    if any(|api| api.rate_limit_per_caller && api.rate_limit.is_none())
        || any(|api| api.rate_limit_per_caller) && !has_oauth
    {
        return Err(Error::new(
            "--rate-limit-per-caller needs --rate-limit, and --oauth-issuer to tell callers apart",
        ));
    }
    Ok(())
}
