//! Downloads a document, within limits of size and time.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches};
use oas_mcp_build::front::{MAX_DOCUMENT_BYTES, Source};
use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Client, Response};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 5;

pub(crate) fn flags() -> [Arg; 2] {
    let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
    [
        flag("source-header").value_name("'Name: value'").help("A header for fetching a private document"),
        flag("source-header-env").value_name("NAME=VAR").help("The same, with its value in a variable"),
    ]
}

pub(crate) fn document(url: Url, matches: &ArgMatches) -> Result<Source, String> {
    let headers = headers(matches)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| error.to_string())?;
    let outcome = runtime.block_on(async { tokio::time::timeout(TIMEOUT, download(&url, headers)).await });
    runtime.shutdown_background();
    // The query is left out, since it may hold a key.
    let failed =
        |cause: String| format!("cannot fetch {}{}: {cause}", url.origin().ascii_serialization(), url.path());
    let (reached, bytes) =
        outcome.unwrap_or_else(|_| Err(format!("it took more than {TIMEOUT:?}"))).map_err(failed)?;
    // The user vouches for the origin that they named, not for one that it redirects to.
    Ok(Source::Fetched(if reached.origin() == url.origin() { reached } else { url }, bytes))
}

fn headers(matches: &ArgMatches) -> Result<HeaderMap, String> {
    let given = |flag: &str| matches.get_many::<String>(flag).into_iter().flatten();
    let literal = given("source-header").map(|text| {
        let (name, value) = text.split_once(':').ok_or("--source-header takes 'Name: value'")?;
        Ok::<_, String>((name, value.to_owned()))
    });
    let from_variable = given("source-header-env").map(|text| {
        let (name, variable) = text.split_once('=').ok_or("--source-header-env takes NAME=VAR")?;
        Ok((name, std::env::var(variable).map_err(|_| format!("the variable {variable} is not set"))?))
    });
    let parsed = literal.chain(from_variable).map(|header| {
        let (name, value) = header?;
        let header = HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok());
        header.ok_or_else(|| "a header for fetching the document is not valid".to_owned())
    });
    parsed.collect()
}

/// Redirects are followed here, because reqwest would carry the user's headers to another origin.
async fn download(start: &Url, headers: HeaderMap) -> Result<(Url, Vec<u8>), String> {
    let client = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("oas-mcp/", env!("CARGO_PKG_VERSION")));
    let client = client.build().map_err(cause)?;
    let mut url = start.clone();
    for _ in 0..=MAX_REDIRECTS {
        let own = if url.origin() == start.origin() { headers.clone() } else { HeaderMap::new() };
        let request = client
            .get(url.clone())
            .header(ACCEPT, "application/json, application/yaml, */*;q=0.5")
            .headers(own);
        let response = request.send().await.map_err(cause)?;
        let location =
            response.headers().get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
        match (response.status().as_u16(), location) {
            (200..=299, _) => return Ok((url, body(response).await?)),
            (300..=399, Some(next)) if next.scheme() == "https" || next.scheme() == url.scheme() => {
                url = next
            }
            (300..=399, Some(_)) => return Err("it redirects to a less secure address".to_owned()),
            (401 | 403, _) => {
                return Err(format!(
                    "it answered {}; give a credential with --source-header-env",
                    response.status()
                ));
            }
            _ => return Err(format!("it answered {}", response.status())),
        }
    }
    Err(format!("it redirects more than {MAX_REDIRECTS} times"))
}

async fn body(mut response: Response) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        if bytes.len() + chunk.len() > MAX_DOCUMENT_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
