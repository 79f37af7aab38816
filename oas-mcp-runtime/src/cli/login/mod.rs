//! The subcommands `login` and `logout`. All that they say goes to standard error.

mod flags;
mod prompt;
mod server;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::ArgMatches;
pub(super) use flags::subcommands;
use oas_mcp_table::text::visible;
pub use server::moved_state_dir;
pub(super) use server::offer_sign_in;
pub use server::signed_in_schemes;
use url::{Position, Url};

use super::runtime::block_on;
use super::{flags as run_flags, logging};
use crate::config::{ApiConfig, check_token_params, required_credential};
use crate::server::ServerBuilder;
use crate::types::Error;
use crate::upstream::sign_in::{Account, Grant, Login, LoginOptions, Method};

pub(super) fn login(builder: ServerBuilder, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let client_secret = text(matches, "client-secret-env").map(required_credential).transpose()?;
    let (account, has_credential) = account(builder, matches)?;
    block_on(sign_in(&account, client_secret, matches))?.map_err(Error::settings)?;
    if has_credential {
        say(
            "A credential is also set in the environment or the options. Where it applies, it wins over this sign-in.",
        );
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn logout(builder: ServerBuilder, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let (account, _) = account(builder, matches)?;
    let signing_out = account.sign_out(text(matches, "scheme"), |sentence| say(&sentence));
    if !block_on(signing_out)?.map_err(Error::settings)? {
        say(&format!("You are not signed in to {}.", account.address.base.origin().ascii_serialization()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the chosen API, and whether it has a credential already. No server is built, so that a variable which only
/// serving needs may be unset.
fn account(mut builder: ServerBuilder, matches: &ArgMatches) -> Result<(Account, bool), Error> {
    logging::install(matches, false)?;
    // The others are dropped first, so that a flag such as --base-url is this API's.
    let index = server::chosen_api(&builder.apis, text(matches, "api"))?;
    builder.apis = vec![builder.apis.swap_remove(index)];
    builder.flags = run_flags::given(matches);
    let mut builder = builder.env().with_all_layers()?;
    let state_dir = server::state_dir(&builder.config.options).ok_or_else(|| {
        Error::settings("this system has no folder for an app's data; name one with --state-dir")
    })?;
    let config = builder.apis.remove(0);
    check_token_params(&config.options)?;
    let has_credential = has_credential(&config);
    Ok((Account::new(config, builder.upstreams.swap_remove(index), &state_dir)?, has_credential))
}

fn has_credential(ApiConfig { options, credentials, external_credentials, .. }: &ApiConfig) -> bool {
    !credentials.entries().is_empty()
        || !external_credentials.is_empty()
        || options.bearer_env.is_some()
        || options.bearer_file.is_some()
        || options.bearer_command.is_some()
}

async fn sign_in(
    account: &Account,
    client_secret: Option<String>,
    matches: &ArgMatches,
) -> Result<(), String> {
    let options = LoginOptions {
        scheme: text(matches, "scheme"),
        issuer: text(matches, "issuer"),
        scope: matches
            .get_many::<String>("scope")
            .map(|scopes| scopes.cloned().collect::<Vec<_>>().join(" ")),
        method: chosen_method(matches),
        client_id: text(matches, "client-id"),
        client_secret,
    };
    let mut login =
        account.prepare(options, |url| say(&format!("Asking {} how to sign in.", host(url)))).await?;
    show_hosts(account, &login);
    let mut given = flags::given(matches, account.table.env_prefix);
    if login.method() != Method::Password && text(matches, "client-id").is_none() {
        let id = prompt::client_id()?;
        login.set_client_id(&id);
        given.push(format!("--client-id={id}"));
    }
    let grant = match login.method() {
        Method::Browser => in_browser(&login, matches).await?,
        Method::Device => {
            let show = |url: &Url, code: &str| {
                say(&format!(
                    "Open this address on any device:\n\n  {url}\n\nEnter or confirm the code {code} there."
                ));
            };
            login.on_device(show).await?
        }
        Method::Password => {
            let (username, password) = prompt::username_and_password(text(matches, "username"))?;
            login.with_password(&username, &password).await?
        }
    };
    let notes = notes_on(&grant, &login.scope);
    let path = login.save(grant, given).await?;
    say(&format!("Signed in to {}. The sign-in is kept in {}.", host(&account.address.base), path.display()));
    for note in notes {
        say(&note);
    }
    Ok(())
}

fn chosen_method(matches: &ArgMatches) -> Option<Method> {
    if matches.get_flag("device") {
        Some(Method::Device)
    } else if matches.contains_id("username") {
        Some(Method::Password)
    } else {
        matches.contains_id("redirect-uri").then_some(Method::Browser)
    }
}

fn show_hosts(account: &Account, login: &Login<'_>) {
    let [start, token, refresh] = login.urls().map(host);
    let renewal = if refresh == token { String::new() } else { format!(", renewed at {refresh}") };
    say(&format!(
        "  API:      {}\n  Sign-in:  {start}\n  Tokens:   {token}{renewal}\n  Scopes:   {}",
        host(&account.address.base),
        if login.scope.is_empty() { "the provider's default" } else { &login.scope },
    ));
}

async fn in_browser(login: &Login<'_>, matches: &ArgMatches) -> Result<Grant, String> {
    let opens_browser = !matches.get_flag("no-browser");
    let takes_paste = !opens_browser && prompt::has_terminal();
    let show = |url: &Url, redirect_uri: &str| {
        say(&format!(
            "Open this address to sign in:\n\n  {url}\n\nWaiting for the browser to come back to {redirect_uri}"
        ));
        if takes_paste {
            say("If the browser is on another machine, paste here the address that it then fails to open.");
        }
        if opens_browser {
            // A browser that runs in the terminal does not return until it is closed.
            let url = url.to_string();
            std::thread::spawn(move || {
                if webbrowser::open(&url).is_err() {
                    say(
                        "No browser could be opened here. Open the address yourself, or use --no-browser or --device.",
                    );
                }
            });
        }
    };
    let pasted =
        async { if takes_paste { prompt::pasted_url().await } else { std::future::pending().await } };
    login.in_browser(text(matches, "redirect-uri"), show, pasted).await
}

fn notes_on(grant: &Grant, asked_for: &str) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(granted) = grant.scope() {
        // Providers often leave `offline_access` out of their answer, and GitHub separates scopes by commas.
        let is_granted =
            |scope: &str| scope == "offline_access" || granted.split([' ', ',']).any(|one| one == scope);
        if !asked_for.split_whitespace().all(is_granted) {
            notes.push(format!("The provider granted other scopes than were asked for: {granted}"));
        }
    }
    if !grant.can_be_renewed() {
        notes.push(
            "The provider gave no refresh token, so you must sign in again if this token expires.".to_owned(),
        );
    }
    notes
}

fn text<'m>(matches: &'m ArgMatches, flag: &str) -> Option<&'m str> {
    matches.try_get_one::<String>(flag).ok().flatten().map(String::as_str)
}

fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn say(text: &str) {
    _ = writeln!(io::stderr(), "{}", visible(text));
}
