//! Where an API lives: `servers`, or Swagger's `schemes`, `host` and `basePath`.

use serde_json::{Value, json};
use url::Url;

use crate::diagnostic::{Code, Finding, Report};
use crate::load::{Dialect, Document, Node};

/// The first server that `holder` (the document, a path item or an operation) names, without a final `/`.
pub(crate) fn first_server(document: &Document<'_>, holder: &Node, report: &mut Report) -> Option<String> {
    let (url, place) = if let Some(list) = holder.get("servers") {
        let servers = document.follow(list).ok()?;
        let mut urls = servers.children().map(|server| filled(document.follow(server).ok()?));
        let Some(first) = urls.next()? else {
            report.flag(Code::Server, list.place, "the first server has no `url`; it is ignored");
            return None;
        };
        let twin = first.strip_prefix("http://").map(|rest| format!("https://{rest}"));
        (urls.flatten().find(|other| Some(other) == twin.as_ref()).unwrap_or(first), list.place)
    } else if holder.id() == document.root().id() {
        (implied(document)?, holder.get("host").unwrap_or(holder).place)
    } else {
        return None;
    };

    let url = url.split(['?', '#']).next().unwrap_or_default();
    let absolute = match &document.url {
        // The user must name the server, and the start-up message shows this template.
        _ if url.contains('{') => None,
        Some(fetched) => fetched.join(url).ok().map(|mut joined| {
            joined.set_query(None);
            joined
        }),
        None => {
            Url::parse(url).ok().or_else(|| Url::parse(&format!("https://{}", url.strip_prefix("//")?)).ok())
        }
    };
    let Some(mut absolute) = absolute else {
        let without_user = url.rsplit('@').next().unwrap_or(url);
        return Some(crate::text::line(without_user, 500).trim_end_matches('/').to_owned());
    };
    if url.contains('@') && (absolute.password().is_some() || !absolute.username().is_empty()) {
        report.flag(
            Code::Server,
            place,
            "this server's URL holds a user name or password; they are left out",
        );
    }
    _ = (absolute.set_password(None), absolute.set_username(""));
    Some(absolute.as_str().trim_end_matches('/').to_owned())
}

/// A server's URL with each variable at its default, or at its first choice if it has none.
fn filled(server: &Node) -> Option<String> {
    let variables = server.entries_at("variables").filter_map(|(name, variable)| {
        let default = variable.text_at("default").or_else(|| variable.items_at("enum").first()?.text())?;
        Some((name, json!({"default": default})))
    });
    let repaired =
        json!({"url": server.str_at("url").or(server.as_str())?, "variables": variables.collect::<Value>()});
    let server: openapiv3::Server = serde_json::from_value(repaired).ok()?;
    let mut url = String::new();
    for piece in server.url.trim().split_inclusive('}') {
        let placeholder = piece.strip_suffix('}').and_then(|piece| piece.split_once('{'));
        match placeholder.and_then(|(text, name)| Some((text, server.variables.as_ref()?.get(name)?))) {
            Some((text, variable)) => url.extend([text, &variable.default]),
            None => url.push_str(piece),
        }
        if url.len() > 8192 {
            return None;
        }
    }
    Some(url)
}

fn implied(document: &Document<'_>) -> Option<String> {
    let root = document.root();
    if document.dialect != Dialect::Swagger2 {
        return None;
    }
    let path = format!("/{}", root.str_at("basePath").unwrap_or_default().trim_start_matches('/'));
    let Some(host) = root.str_at("host").filter(|host| !host.is_empty()) else { return Some(path) };
    let host = host.rsplit("://").next().unwrap_or(host).trim_end_matches('/');
    let offers = |scheme: &str| root.items_at("schemes").iter().any(|item| item.as_str() == Some(scheme));
    // With no scheme of its own, it takes that of the document's URL, or else https.
    let scheme =
        ["https", "http"].into_iter().find(|scheme| offers(scheme)).map(|scheme| format!("{scheme}:"));
    Some(format!("{}//{host}{path}", scheme.unwrap_or_default()))
}

/// Checks the option `base_url`, which is written into the program and so may hold no secret.
pub(crate) fn check_base_url(text: &str) -> Result<String, Finding> {
    let fault = |message: &str| {
        Finding::new(Code::Option, format!("`base_url` {message}")).about("base_url", text).unquoted()
    };
    let url = crate::load::web_address(text);
    let url = url.ok_or_else(|| {
        fault("must be an absolute http or https URL, such as `https://api.example.com/v1`")
    })?;
    if url.password().is_some()
        || !url.username().is_empty()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(fault("may hold no user name, password, query or fragment")
            .help("it is compiled into the program; give credentials through the environment"));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
