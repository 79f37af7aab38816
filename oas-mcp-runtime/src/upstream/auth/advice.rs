//! Says what to do about a missing or refused credential, in the terms of the way in which this server gets its own.

use http::{HeaderName, StatusCode};
use oas_mcp_table::{Scheme, SchemeKind, Table, Tool};

use crate::types::Audience;

/// Where a credential came from. The nearer that is to the caller, the later it stands here.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The program's code has set it for every call.
    Configuration,
    Variable(String),
    /// A file or a command, as messages describe it.
    External(String),
    /// A stored sign-in, with the command that makes it anew.
    #[cfg(feature = "login")]
    SignIn(String),
    /// The app's code has supplied it for this call, or passes the caller's sign-in on.
    App,
    #[cfg(feature = "oauth")]
    Exchange,
    CallerHeader(String),
    Arguments,
}

impl Origin {
    fn description(&self) -> String {
        match self {
            Self::Configuration => "the server's configuration".to_owned(),
            Self::Variable(name) | Self::External(name) => name.clone(),
            #[cfg(feature = "login")]
            Self::SignIn(_) => "the user's sign-in".to_owned(),
            Self::App => "the app".to_owned(),
            #[cfg(feature = "oauth")]
            Self::Exchange => "the token exchange".to_owned(),
            Self::CallerHeader(name) => format!("the caller's {name} header"),
            Self::Arguments => "the call's arguments".to_owned(),
        }
    }

    fn remedy(&self) -> &'static str {
        match self {
            Self::Configuration => "whoever runs the server must replace it",
            Self::Variable(_) => "the user must set a valid one there and restart the server",
            Self::External(_) => "the user must have it give a valid one, and the server needs no restart",
            #[cfg(feature = "login")]
            Self::SignIn(_) => "it may have expired or been revoked",
            Self::CallerHeader(_) => "the user must give their MCP client a valid one",
            Self::Arguments => "call again with a valid one",
            Self::App => "the user may have to sign in again",
            #[cfg(feature = "oauth")]
            Self::Exchange => "the user may have to sign in again, or the exchange may need another audience",
        }
    }
}

/// Returns the advice for credentials that were sent and refused, or `None` if none were sent.
pub(super) fn about_refused(status: StatusCode, origins: &[Origin]) -> Option<String> {
    let mut origins = origins.to_vec();
    origins.sort();
    origins.dedup();
    let remedy = origins.last()?.remedy();
    let place = origins.iter().map(Origin::description).collect::<Vec<_>>().join(" and ");
    #[cfg(feature = "login")]
    if let Some(Origin::SignIn(command)) = origins.last() {
        return Some(if status == StatusCode::UNAUTHORIZED {
            format!(
                "The API did not accept the credential from {place}; {remedy}. The user must run `{command}` in a terminal."
            )
        } else {
            format!(
                "The credential from {place} is not allowed to do this. If it lacks a scope, the user can ask for more with `{command}` and --scope."
            )
        });
    }
    Some(if status == StatusCode::UNAUTHORIZED {
        format!("The API did not accept the credential from {place}; {remedy}.")
    } else {
        format!(
            "The credential from {place} is not allowed to do this; the user must get it the permission or use another."
        )
    })
}

pub(super) fn about_missing_headers(names: &[HeaderName]) -> String {
    let names = names.iter().map(HeaderName::as_str).collect::<Vec<_>>().join(" or ");
    format!(
        "No credential of the caller's was sent; the user's MCP client must send one in the header {names}."
    )
}

/// A scheme's description often has what its type cannot say, such as a word that must stand before the token.
pub(super) fn quote_descriptions(schemes: &[&Scheme]) -> String {
    const MAX_QUOTED: usize = 4;
    let mut quotes: Vec<String> = Vec::new();
    for Scheme { name, description, .. } in schemes.iter().filter(|scheme| !scheme.description.is_empty()) {
        let quote = format!("\nThe API's document says of `{name}`: {description}");
        if quotes.len() < MAX_QUOTED && !quotes.contains(&quote) {
            quotes.push(quote);
        }
    }
    quotes.concat()
}

/// The ways in which a server can be given a credential.
pub(super) struct Setup {
    pub audience: Audience,
    pub reads_environment: bool,
    /// The reserved argument in which a call may give one.
    pub argument: Option<&'static str>,
}

impl Setup {
    /// Words the warning at start-up. A document may have many schemes of which a user needs one, so they share it.
    pub fn about_missing_schemes(&self, schemes: &[&Scheme]) -> Option<String> {
        let list = |describe: fn(&Scheme) -> String| {
            schemes.iter().copied().map(describe).collect::<Vec<_>>().join(", ")
        };
        let names = list(|scheme| format!("{:?}", scheme.name));
        let remedy = match schemes {
            [] => return None,
            _ if !self.reads_environment => "use `credentials` to send one".to_owned(),
            [scheme] => format!("set {} to send one", variable_of(scheme)),
            _ => format!("set the variables of those that you use: {}", list(variable_of)),
        };
        let noun = if schemes.len() == 1 { "scheme" } else { "schemes" };
        Some(format!("no credential for the security {noun} {names}; {remedy}."))
    }

    pub fn how_to_send_a_credential(&self, tool: &Tool, table: &Table) -> String {
        let has_flags = self.audience == Audience::CommandLine;
        if tool.security.public {
            let remedy = if has_flags {
                "the user can correct that with an overlay, or send one with --header-env NAME=VAR"
            } else {
                "whoever runs the server must correct that"
            };
            return format!(
                "No credential was sent, because the document says that this operation takes none; {remedy}."
            );
        }
        let variables = variables_for(tool, table);
        let remedy = match self.argument {
            Some(argument) => format!("give one in the argument `{argument}`"),
            None if self.reads_environment && !variables.is_empty() => {
                format!("the user must set {} and restart the server", variables.join(", or "))
            }
            None if has_flags => {
                "the user must start the server with --bearer-env VAR or --header-env NAME=VAR".to_owned()
            }
            None => "whoever runs the server must give it one".to_owned(),
        };
        format!("No credential was sent; {remedy}.")
    }
}

fn variable_of(scheme: &Scheme) -> String {
    match scheme.kind {
        SchemeKind::ClientCredentials(_) => format!("{0} (or {0}_CLIENT, for id:secret)", scheme.variable),
        _ => scheme.variable.to_owned(),
    }
}

/// Names the variables of the alternatives that the operation offers. Of many, it names the few most usual.
fn variables_for(tool: &Tool, table: &Table) -> Vec<String> {
    const MAX_WAYS: usize = 3;
    let variable = |index: usize| variable_of(&table.schemes[index]);
    let mut alternatives = tool.security.alternatives.to_vec();
    let uses_authorization = |index: usize| table.schemes[index].kind.uses_header("authorization");
    alternatives.sort_by_key(|schemes| !schemes.iter().any(|(index, _)| uses_authorization(*index)));
    let mut ways: Vec<String> = Vec::new();
    for alternative in alternatives {
        ways.push(alternative.iter().map(|(index, _)| variable(*index)).collect::<Vec<_>>().join(" and "));
    }
    ways.extend(tool.security.keys.iter().copied().map(variable));
    if ways.len() > MAX_WAYS {
        ways.truncate(MAX_WAYS - 1);
        ways.push("the variable of another of the document's security schemes".to_owned());
    }
    ways
}
