//! The result of a call that succeeded.

use std::fmt;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::body::Body;
use super::content::Content;
use super::wire::Source;
use super::{Failure, FailureKind};

/// The result of a call that succeeded. `T` is what the document says that its body holds.
///
/// ```no_run
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// # async fn example(server: oas_mcp_runtime::Server) -> Result<(), oas_mcp_runtime::Failure> {
/// let reply = server.call(api::GetPetById::new(7)).await?;
/// println!("{}: {}", reply.status, reply.value()?.name);
/// # Ok(()) }
/// ```
pub struct Reply<T = Value> {
    /// The API's status.
    pub status: u16,
    /// The body.
    pub content: Content,
    /// The images that a policy took out of the body.
    pub images: Vec<Image>,
    /// The headers that a caller may need, such as `link`, `location` and `etag`, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// What else the caller should know, such as what was left out.
    pub notes: Vec<String>,
    /// False if the content is the start of a stream that did not end, or was cut for a model.
    pub complete: bool,
    /// The name that the API gives a binary body, or empty.
    pub(crate) file_name: String,
    /// Whether the API sent text of no length, such as an empty file, which is not the same as no body.
    pub(crate) is_empty_text: bool,
    body_type: PhantomData<fn() -> T>,
}

/// An image in a [`Reply`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// Its bytes.
    pub data: Vec<u8>,
}

impl<T: Body> Reply<T> {
    /// Makes a reply of a typed value, for a [`handle`](crate::ServerBuilder::handle) hook. Its status is 200, or
    /// the one that the value's variant stands for.
    ///
    /// # Errors
    /// If the value has no JSON form, as a NaN has none.
    pub fn of(value: T::Value) -> Result<Self, Failure> {
        Self::new(Content::Empty).with_value(value)
    }

    /// Reads the body as the type that the document gives it. Whatever the document does not list is kept in it.
    ///
    /// # Errors
    /// If the body is not [`complete`](Self::complete), or a part of it does not fit. The error gives that part's
    /// JSON path, and [`text`](Self::text) and [`json`](Self::json) still have the body.
    pub fn value(&self) -> Result<T::Value, Failure> {
        self.read(Source::Reply)
    }

    fn read(&self, source: Source) -> Result<T::Value, Failure> {
        self.require_complete()?;
        T::read_body(self.status, &self.content, source).map_err(|misfit| {
            Failure::of(FailureKind::Reply, format!("The reply does not fit its type: {misfit}."))
        })
    }

    /// Replaces the body, and keeps the headers and the notes.
    ///
    /// # Errors
    /// If the value has no JSON form, or would lose digits that the body has.
    #[expect(clippy::needless_pass_by_value, reason = "a hook has no further use for it")]
    pub fn with_value(mut self, value: T::Value) -> Result<Self, Failure> {
        T::write_body(&value, &mut self.status, &mut self.content).map_err(|misfit| {
            Failure::of(FailureKind::Reply, format!("The reply cannot be written: {misfit}."))
        })?;
        Ok(self)
    }

    /// Changes the body through its type, for an [`after`](crate::ServerBuilder::after) hook.
    ///
    /// # Errors
    /// As [`value`](Self::value) and [`with_value`](Self::with_value), and also if a value nearly fits a variant
    /// of a union or has fields of two, since `change` would not find them. The body is then not passed on.
    pub fn edit(self, change: impl FnOnce(&mut T::Value)) -> Result<Self, Failure> {
        let mut value = self.read(Source::Edit)?;
        change(&mut value);
        self.with_value(value)
    }
}

impl<T> Reply<T> {
    /// A reply with status 200.
    pub fn new(content: Content) -> Self {
        Self {
            status: 200,
            content,
            images: Vec::new(),
            headers: Vec::new(),
            notes: Vec::new(),
            complete: true,
            file_name: String::new(),
            is_empty_text: false,
            body_type: PhantomData,
        }
    }

    /// Returns the same reply with another type for its body. `Reply` alone is the type for any JSON.
    pub fn retyped<U>(self) -> Reply<U> {
        let Self { status, content, images, headers, notes, complete, file_name, is_empty_text, .. } = self;
        Reply {
            status,
            content,
            images,
            headers,
            notes,
            complete,
            file_name,
            is_empty_text,
            body_type: PhantomData,
        }
    }

    /// The first of the [`headers`](Self::headers) that has this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body, if it is text. That includes UTF-8 which the API has labelled `application/octet-stream`.
    pub fn text(&self) -> Option<&str> {
        self.content.readable_text()
    }

    /// Parses the body as a type of your own.
    ///
    /// # Errors
    /// If it is not JSON of this type, or is not [`complete`](Self::complete).
    pub fn json<J: DeserializeOwned>(&self) -> Result<J, Failure> {
        self.require_complete()?;
        serde_json::from_str(self.text().ok_or_else(|| unusable("it is not text"))?).map_err(unusable)
    }

    fn require_complete(&self) -> Result<(), Failure> {
        if self.complete { Ok(()) } else { Err(unusable("it is incomplete")) }
    }

    /// Returns what follows the body in a tool result: the status if it tells anything, the headers and the notes.
    pub(crate) fn trailer(&self) -> String {
        let is_empty = self.content == Content::Empty && self.images.is_empty();
        let status = (self.status != 200 || is_empty).then(|| status_line(self.status));
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}"));
        status.into_iter().chain(headers).chain(self.notes.iter().cloned()).collect::<Vec<_>>().join("\n")
    }
}

fn unusable(why: impl fmt::Display) -> Failure {
    Failure::of(FailureKind::Reply, format!("The reply cannot be parsed: {why}."))
}

// These are written out, since a derive would ask the same of `T`.
impl<T> Clone for Reply<T> {
    fn clone(&self) -> Self {
        Self {
            content: self.content.clone(),
            images: self.images.clone(),
            headers: self.headers.clone(),
            notes: self.notes.clone(),
            file_name: self.file_name.clone(),
            ..*self
        }
    }
}

impl<T> PartialEq for Reply<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.status, self.complete, &self.content) == (other.status, other.complete, &other.content)
            && (&self.images, &self.headers, &self.notes) == (&other.images, &other.headers, &other.notes)
    }
}

impl<T> Eq for Reply<T> {}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("status", &self.status)
            .field("content", &self.content)
            .field("images", &self.images)
            .field("headers", &self.headers)
            .field("notes", &self.notes)
            .field("complete", &self.complete)
            .finish_non_exhaustive()
    }
}

impl<T> From<Value> for Reply<T> {
    fn from(value: Value) -> Self {
        Self::new(value.into())
    }
}

impl<T> From<String> for Reply<T> {
    fn from(text: String) -> Self {
        Self::new(Content::Text(text))
    }
}

/// Returns a status with its reason, as in `HTTP 404 Not Found`.
pub(crate) fn status_line(status: u16) -> String {
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    format!("HTTP {status} {}", reason.unwrap_or_default()).trim_end().to_owned()
}
