//! What the server and the child say to each other.
//!
//! A message is one line: a header in JSON, a tab, and a body, which is compact JSON or empty. The body stands apart so
//! that a reply passes through as text, with its numbers as the API wrote them.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::limits::{MAX_LOG_BYTES, MAX_VALUE_BYTES};

/// The first argument of a process that is to run a script.
pub(super) const CHILD_ARGUMENT: &str = "--oas-mcp-script-sandbox";
/// The longest line that the server reads from a child.
pub(super) const MAX_MESSAGE_BYTES: usize = MAX_VALUE_BYTES + MAX_LOG_BYTES;

/// The server's first message.
#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub code: String,
    pub time_left: Duration,
    /// The names of the tools that the script may call, with spaces between them.
    pub tools: String,
    /// Those of them that write, as far as the script's risk lets them.
    pub writes: BTreeSet<String>,
    /// Those writes that may change many records, if a filter is lost.
    pub bulk_writes: BTreeSet<String>,
}

/// Each later message of the server. Its body is the call's value, or the members of the error to throw.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: u32,
    pub is_error: bool,
}

/// A message of the child.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Message {
    /// Its body is the arguments.
    Call(Call),
    Log(String),
    /// The logs have reached their limit, and no more will come.
    LogsFull,
    /// Its body is what the script returned, if that is anything.
    End(End),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Call {
    pub id: u32,
    pub tool: String,
    pub wants: Wants,
    pub line: Option<u32>,
}

/// What a call resolves to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Wants {
    Body,
    /// The body with the status and the headers.
    Response,
    /// The items of the next page of the list that has this number, and whether more follow.
    Page(u32),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum End {
    Returned {
        /// How many calls had not ended when the script returned.
        unawaited: usize,
    },
    Failed {
        fault: Fault,
        line: Option<u32>,
    },
}

/// Why a script failed, as the child sees it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Fault {
    Syntax(String),
    Thrown(String),
    /// The script returned, but promises that nothing awaited were rejected. This has the first error.
    Unhandled {
        error: String,
        count: usize,
    },
    /// The script waits for a promise that no call will settle.
    Stuck,
    Time,
    Memory,
    ResultTooLarge,
    /// The sandbox could not be set up, so the script did not run.
    Unconfined(String),
}

pub(super) fn encode(header: &impl Serialize, body: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(&mut *out, header).expect("a header is plain data");
    out.push(b'\t');
    out.extend_from_slice(body.as_bytes());
    out.push(b'\n');
}

/// Returns a line's header and its body, which is not checked.
pub(super) fn decode<H: DeserializeOwned>(line: &[u8]) -> Option<(H, &str)> {
    let (header, body) = str::from_utf8(line.strip_suffix(b"\n")?).ok()?.split_once('\t')?;
    Some((serde_json::from_str(header).ok()?, body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_one_line_whatever_it_holds() {
        let (log, mut line) = (Message::Log("a\tb\nc".to_owned()), Vec::new());
        encode(&log, "[1.10]", &mut line);
        assert_eq!(line.iter().position(|byte| *byte == b'\n'), Some(line.len() - 1));
        assert_eq!(decode(&line), Some((log, "[1.10]")));
    }

    #[test]
    fn a_malformed_line_is_no_message() {
        for line in
            [&b"\"LogsFull\"\t"[..], b"\"LogsFull\"\n", b"\"Other\"\t\n", b"\"LogsFull\"\t\xff\n", b""]
        {
            assert_eq!(decode::<Message>(line), None);
        }
    }
}
