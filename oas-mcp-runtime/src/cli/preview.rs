//! The request that a call would send, as text.

use std::fmt::Write;

use crate::encode::Request;
use crate::text::visible;
use crate::typed::Object;
use crate::{Caller, Failure, Server};

impl Server {
    /// Credentials are masked, nothing is sent, and no hook runs.
    pub(crate) async fn preview(&self, tool: &str, arguments: Object) -> Result<String, Failure> {
        let entry = self.entry_for(tool, &Caller::default())?;
        Ok(shown(&crate::call::preview(&self.0, entry, arguments).await?))
    }
}

fn shown(Request { method, url, headers, body }: &Request) -> String {
    let mut text = format!("{method} {url}\n");
    for (name, value) in headers {
        _ = writeln!(text, "{name}: {}", String::from_utf8_lossy(value.as_bytes()));
    }
    if !body.is_empty() {
        _ = writeln!(text, "\n{}", String::from_utf8_lossy(body));
    }
    visible(&text)
}
