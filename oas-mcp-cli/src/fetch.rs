//! Downloads a document, within limits of size and time, or takes it from the cache.

use std::io::Write;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches};
use indicatif::{ProgressBar, ProgressStyle};
use oas_mcp_build::front::{MAX_DOCUMENT_BYTES, Source};
use reqwest::header::{ACCEPT, ETAG, HeaderMap, HeaderName, HeaderValue, IF_NONE_MATCH, LOCATION};
use reqwest::{Client, Response};
use url::Url;

use crate::cache::{Cache, Copy};

const TIMEOUT: Duration = Duration::from_secs(60);
/// Short, so that a client which is starting us does not give up before the cached copy is used.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

pub(crate) fn flags() -> [Arg; 2] {
    let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
    [
        flag("source-header").value_name("'Name: value'").help("A header for fetching a private document"),
        flag("source-header-env").value_name("NAME=VAR").help("The same, with its value in a variable"),
    ]
}

enum Fault {
    /// It may pass, so a cached copy can stand in.
    Down(String),
    Refused(String),
}

/// With `must_be_current`, no cached copy stands in for a URL that is down.
pub(crate) fn document(url: Url, matches: &ArgMatches, must_be_current: bool) -> Result<Source, String> {
    let headers = headers(matches)?;
    let cache = Cache::of(&url, &headers);
    let cached = cache.as_ref().and_then(Cache::read);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| error.to_string())?;
    let outcome = runtime
        .block_on(async { tokio::time::timeout(TIMEOUT, download(&url, headers, cached.as_ref())).await });
    runtime.shutdown_background();
    // The query is left out, since it may hold a key.
    let shown = url.origin().ascii_serialization() + url.path();
    let warn = |message: String| _ = writeln!(std::io::stderr(), "warning: {message}");
    let copy = match (
        outcome.unwrap_or_else(|_| Err(Fault::Down(format!("it took more than {TIMEOUT:?}")))),
        cached,
    ) {
        (Ok(Some(fresh)), _) => {
            if let Some(Err(error)) = cache.map(|cache| cache.write(&fresh)) {
                warn(format!("cannot cache {shown}: {error}"));
            }
            fresh
        }
        (Ok(None), Some(cached)) => cached,
        (Err(Fault::Down(cause)), Some(cached)) if !must_be_current => {
            warn(format!("cannot fetch {shown}: {cause}; using the cached copy"));
            cached
        }
        (Ok(None), None) => return Err(format!("cannot fetch {shown}: it answered 304 to a first request")),
        (Err(Fault::Down(cause) | Fault::Refused(cause)), _) => {
            return Err(format!("cannot fetch {shown}: {cause}"));
        }
    };
    // The user vouches for the origin that they named, not for one that it redirects to.
    let is_moved = copy.url.origin() == url.origin() && copy.url.path() != url.path();
    Ok(Source::Fetched(if is_moved { copy.url } else { url }, copy.bytes))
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
/// `None` means that the cached copy is current.
async fn download(start: &Url, headers: HeaderMap, cached: Option<&Copy>) -> Result<Option<Copy>, Fault> {
    let client = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("oas-mcp/", env!("CARGO_PKG_VERSION")));
    let client = client.read_timeout(if cached.is_some() { PATIENCE } else { TIMEOUT }).build()?;
    let mut url = start.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut own = if url.origin() == start.origin() { headers.clone() } else { HeaderMap::new() };
        let known = cached.filter(|cached| {
            !cached.etag.is_empty() && (cached.url.origin(), cached.url.path()) == (url.origin(), url.path())
        });
        own.extend(known.and_then(|known| Some((IF_NONE_MATCH, known.etag.parse().ok()?))));
        let response = client
            .get(url.clone())
            .header(ACCEPT, "application/json, application/yaml, */*;q=0.5")
            .headers(own)
            .send()
            .await?;
        let text = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let (etag, answered) =
            (text(ETAG).unwrap_or_default().to_owned(), format!("it answered {}", response.status()));
        match (response.status().as_u16(), text(LOCATION).and_then(|location| url.join(location).ok())) {
            (200..=299, _) => {
                let bytes = body(response).await?;
                // A maintenance or sign-in page must not replace a good copy.
                if cached.is_some() && bytes.trim_ascii_start().first().is_none_or(|first| *first == b'<') {
                    return Err(Fault::Down("it answered with a web page or with nothing".to_owned()));
                }
                return Ok(Some(Copy { url, etag, bytes }));
            }
            (304, _) => return Ok(None),
            (300..=399, Some(next)) if next.scheme() == "https" || next.scheme() == url.scheme() => {
                url = next;
            }
            (300..=399, Some(_)) => {
                return Err(Fault::Refused("it redirects to a less secure address".to_owned()));
            }
            (401 | 403, _) => {
                return Err(Fault::Refused(format!(
                    "{answered}; give a credential with --source-header-env"
                )));
            }
            (408 | 429 | 500.., _) => return Err(Fault::Down(answered)),
            _ => return Err(Fault::Refused(answered)),
        }
    }
    Err(Fault::Refused(format!("it redirects more than {MAX_REDIRECTS} times")))
}

/// The progress is drawn only on a terminal.
async fn body(mut response: Response) -> Result<Vec<u8>, Fault> {
    let template = if response.content_length().is_some() {
        "Downloading {bar:30} {bytes} of {total_bytes}"
    } else {
        "Downloading {bytes}"
    };
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    let progress = ProgressBar::new(response.content_length().unwrap_or(0)).with_style(style);
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_DOCUMENT_BYTES {
            return Err(Fault::Refused(format!("it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20)));
        }
        bytes.extend_from_slice(&chunk);
        progress.inc(chunk.len() as u64);
    }
    Ok(bytes)
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::Down(chain.last().map(ToString::to_string).unwrap_or_default())
    }
}
