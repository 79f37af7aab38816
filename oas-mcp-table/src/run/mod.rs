//! The run options. Each is declared here once, and that gives its field, its default, its flag and help, its
//! variable, and its key under a policy's `[run]`.

mod syntax;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use syntax::{
    ADDRESS, FORM_FIELDS, HEADER_VARIABLES, HEADERS, PATH, RATE, SECONDS, SWITCH, TEXT, TEXTS, VARIABLE,
    count,
};
pub use syntax::{
    Expose, Header, HeaderValue, Rate, Schemas, TokenAuth, Transport, ValueKind, address, rate,
};

/// The least `max_result_bytes`, below which a cut would leave nothing of a reply.
pub const MIN_RESULT_BYTES: u32 = 100;

/// One run option, as its fronts need it.
#[derive(Debug)]
pub struct RunOption {
    /// Its name in a policy and on the builder, such as `base_url`.
    pub key: &'static str,
    /// What stands for its value in `--help`. A switch has none.
    pub placeholder: &'static str,
    /// What it means, in one line.
    pub help: &'static str,
    /// Its default as a user would type it, or empty.
    pub default: &'static str,
    /// What it takes in a policy.
    pub takes: ValueKind,
    /// What separates its values in a variable, if it takes several.
    pub separator: Option<char>,
    /// What it applies to, with the function that sets it there.
    pub target: Target,
}

/// Sets an option from the words that a user typed. An error says what the option takes.
pub type Setter<T> = fn(&mut T, &[&str]) -> Result<(), &'static str>;

/// What an option applies to.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// It says where one API is or what is sent to it, so no two APIs may share it.
    OneApi(Setter<ApiOptions>),
    /// It is a limit, which may be given for one API or for all.
    EachApi(Setter<ApiOptions>),
    /// It applies to the server as a whole.
    Server(Setter<ServerOptions>),
}

impl RunOption {
    /// Returns the option's flag, without its leading dashes.
    pub fn flag(&self) -> String {
        self.key.replace('_', "-")
    }

    /// Returns the name of the option's variable, which begins with `prefix`.
    pub fn variable(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.key.to_ascii_uppercase())
    }
}

/// Returns the keys of a policy's `[run]`. `base_url` is a compile option too, and stands with those. A policy gets
/// shared, so it can neither run a command nor name a file to send.
pub fn policy_keys() -> impl Iterator<Item = (&'static str, ValueKind)> {
    let in_policy =
        OPTIONS.iter().filter(|option| !matches!(option.key, "base_url" | "bearer_file" | "bearer_command"));
    in_policy.map(|option| (option.key, option.takes))
}

/// Whether the option of this key names a file or a folder.
pub fn takes_path(key: &str) -> bool {
    OPTIONS.iter().any(|option| option.key == key && matches!(option.placeholder, "FILE" | "FOLDER"))
}

/// Makes the structs and [`OPTIONS`] from entries of the form `Target key("PLACEHOLDER", syntax): Type = "default";`.
/// An entry's doc comment is its help.
macro_rules! declare_options {
    ($(
        #[doc = $about:literal]
        $options:ident {$(
            #[doc = $help:literal]
            $target:ident $key:ident($placeholder:literal, $syntax:expr): $type:ty $(= $default:literal)?;
        )*}
    )*) => {
        $(
            #[doc = $about]
            #[derive(Debug, Clone)]
            pub struct $options {
                $(#[doc = $help] pub $key: $type,)*
            }

            impl Default for $options {
                fn default() -> Self {
                    Self { $($key: initial_value!($syntax $(, $default)?),)* }
                }
            }
        )*

        /// Every run option, in the order of `--help`.
        pub static OPTIONS: &[RunOption] = &[$($(
            RunOption {
                key: stringify!($key),
                placeholder: $placeholder,
                help: $help.trim_ascii(),
                default: concat!($($default)?),
                takes: $syntax.takes,
                separator: $syntax.separator,
                target: Target::$target(|options, words| {
                    options.$key = ($syntax.parse)(words)?.into();
                    Ok(())
                }),
            },
        )*)*];
    };
}

macro_rules! initial_value {
    ($syntax:expr) => {
        Default::default()
    };
    ($syntax:expr, $default:literal) => {
        ($syntax.parse)(&[$default]).expect("each default is written in its option's syntax")
    };
}

declare_options! {
    /// The options that each API has for itself.
    ApiOptions {
        /// The API's address, in place of every server in the document
        OneApi base_url("URL", TEXT): Option<String>;
        /// Another host that may get requests and credentials, or that a download may be redirected to
        OneApi allow_host("HOST", TEXTS): Vec<String>;
        /// The variable that holds a bearer token for the API
        OneApi bearer_env("VAR", VARIABLE): Option<String>;
        /// The file that holds a bearer token, which is read for each call
        OneApi bearer_file("FILE", PATH): Option<PathBuf>;
        /// A shell command that prints a bearer token
        OneApi bearer_command("COMMAND", TEXT): Option<String>;
        /// A header to send, and the variable that holds its secret value
        OneApi header_env("NAME=VAR", HEADER_VARIABLES): Vec<Header>;
        /// A header to send
        OneApi header("'Name: value'", HEADERS): Vec<Header>;
        /// A header to pass from each HTTP caller to the API
        OneApi forward_header("NAME", TEXTS): Vec<String>;
        /// A header that a call may give in its argument _headers
        OneApi call_header("NAME", TEXTS): Vec<String>;
        /// A security scheme whose credential a call may give in _credentials
        OneApi call_credential("SCHEME", TEXTS): Vec<String>;
        /// Another field for OAuth token requests, such as audience or scope
        OneApi token_param("NAME=VALUE", FORM_FIELDS): Vec<(String, String)>;
        /// Where an OAuth client's secret goes: basic for the header, or post for the body
        OneApi token_auth("HOW", TokenAuth::SYNTAX): Option<TokenAuth>;
        /// Trade each caller's OAuth token for one with this audience
        OneApi exchange_audience("NAME", TEXT): Option<String>;
        /// The scopes to ask for in that exchange
        OneApi exchange_scope("SCOPES", TEXT): String;
        /// A PEM file with the client certificate to show the API
        OneApi client_cert("FILE", PATH): Option<PathBuf>;
        /// A PEM file with that certificate's key, if it is not in the same file
        OneApi client_key("FILE", PATH): Option<PathBuf>;
        /// A PEM file with certificate authorities to trust, beside the system's
        EachApi ca_cert("FILE", PATH): Option<PathBuf>;
        /// The folder whose files a call may upload by their path
        OneApi upload_dir("FOLDER", PATH): Option<PathBuf>;
        /// The folder in which binary replies are saved
        OneApi download_dir("FOLDER", PATH): Option<PathBuf>;
        /// Send arguments that break the schema, and drop unknown ones, each with a note
        EachApi lenient("", SWITCH): bool;
        /// The time for a whole call, retries included
        EachApi timeout("SECONDS", SECONDS): Duration = "30";
        /// How often a read is tried again
        EachApi retries("N", count::<u32>(0)): u32 = "2";
        /// The most requests to the API per s, min or h
        EachApi rate_limit("N/min", RATE): Option<Rate>;
        /// Count the rate limit separately for each OAuth caller
        EachApi rate_limit_per_caller("", SWITCH): bool;
        /// The most calls to the API at once; others wait
        EachApi max_in_flight("N", count::<usize>(1)): usize = "64";
        /// The most text in a result; a longer reply is shortened
        EachApi max_result_bytes("N", count::<usize>(MIN_RESULT_BYTES)): usize = "48000";
    }

    /// The options that all the APIs of a server share.
    ServerOptions {
        /// tools, search, or auto to search when there are too many
        Server expose("HOW", Expose::SYNTAX): Expose = "auto";
        /// The most tools that auto lists
        Server max_tools("N", count::<usize>(0)): usize = "64";
        /// Add tools that run JavaScript which calls the others, in a sandbox
        Server scripts("", SWITCH): bool;
        /// Ask the user before each destructive call from an MCP client
        Server confirm("", SWITCH): bool;
        /// standard, or plain for providers such as Gemini, which refuse $ref and const
        Server schemas("FORM", Schemas::SYNTAX): Schemas = "standard";
        /// stdio, http or sse
        Server transport("KIND", Transport::SYNTAX): Transport = "stdio";
        /// Where HTTP is served, at /mcp
        Server bind("ADDR", ADDRESS): SocketAddr = "127.0.0.1:8000";
        /// A name by which HTTP callers reach this server, besides loopback's
        Server public_host("HOST", TEXTS): Vec<String>;
        /// A web origin whose pages may call this server
        Server allow_origin("ORIGIN", TEXTS): Vec<String>;
        /// Serve HTTP beyond loopback although callers are not checked
        Server allow_unauthenticated("", SWITCH): bool;
        /// The largest HTTP request from a caller
        Server max_request_bytes("N", count::<usize>(1)): usize = "8388608";
        /// The authorization server whose tokens HTTP callers must bring
        Server oauth_issuer("URL", TEXT): Option<String>;
        /// This server's public /mcp (or /sse) address, which those tokens must name
        Server oauth_audience("URL", TEXT): Option<String>;
        /// Another audience that those tokens may name, such as an application's id
        Server oauth_accept_audience("NAME", TEXTS): Vec<String>;
        /// A scope that clients ask for at first, in place of those of the access rules
        Server oauth_scope("SCOPE", TEXTS): Vec<String>;
        /// What clients must put before an access rule's scope when they ask for it
        Server oauth_scope_prefix("PREFIX", TEXT): String;
        /// The claim that holds a caller's roles
        Server oauth_roles_claim("NAME", TEXT): String = "roles";
        /// The folder in which sign-ins are kept, in place of the system's
        Server state_dir("FOLDER", PATH): Option<PathBuf>;
        /// Where Prometheus metrics are served, at /metrics
        Server metrics_bind("ADDR", ADDRESS): Option<SocketAddr>;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(key: &str, words: &[&str]) -> Result<ApiOptions, &'static str> {
        let mut options = ApiOptions::default();
        match OPTIONS.iter().find(|option| option.key == key).unwrap().target {
            Target::OneApi(set) | Target::EachApi(set) => set(&mut options, words).map(|()| options),
            Target::Server(_) => unreachable!(),
        }
    }

    #[test]
    fn defaults_are_read_from_their_text() {
        assert_eq!(ApiOptions::default().timeout, Duration::from_secs(30));
        assert_eq!(ServerOptions::default().max_request_bytes, 8 << 20);
    }

    #[test]
    fn words_are_read_in_their_options_syntax() {
        assert_eq!(set("max_result_bytes", &["1", " 48_001"]).unwrap().max_result_bytes, 48_001);
        assert_eq!(
            set("rate_limit", &["5/s"]).unwrap().rate_limit,
            Some(Rate { requests: 5, period: Duration::from_secs(1) })
        );
        assert_eq!(set("timeout", &["soon"]).unwrap_err(), "a number of seconds");
        assert_eq!(
            set("header_env", &["X-Key=ghp_0123456789abcdefghij"]).unwrap_err(),
            "the name of a variable, not its value"
        );
        assert!(!format!("{:?}", set("header", &["X-Key: hunter2"])).contains("hunter2"));
    }
}
