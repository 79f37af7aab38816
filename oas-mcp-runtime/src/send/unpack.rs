//! Undoes a reply's Content-Encoding. reqwest's own decoder stops silently after a gzip stream's first member.

use std::io;

use async_compression::tokio::bufread;
use futures_util::{StreamExt, TryStreamExt};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::io::AsyncRead;
use tokio_util::io::{ReaderStream, StreamReader};

use super::upstream::Response;

pub(super) const ACCEPTED: &str = if cfg!(feature = "brotli") { "gzip, br" } else { "gzip" };

pub(super) fn unpacked(response: Response) -> Response {
    let coding = response
        .headers()
        .get(CONTENT_ENCODING)
        .and_then(|coding| coding.to_str().ok())
        .map(str::to_ascii_lowercase);
    let is_known = |coding: &String| coding == "x-gzip" || ACCEPTED.split(", ").any(|known| known == coding);
    let Some(coding) = coding.filter(|coding| is_known(coding) && !response.body().is_end_stream()) else {
        return response;
    };
    let (mut head, body) = response.into_parts();
    head.headers.remove(CONTENT_ENCODING);
    // Its value no longer holds, but that there was one still tells a single body from a stream.
    if let Some(length) = head.headers.get_mut(CONTENT_LENGTH) {
        *length = http::HeaderValue::from_static("");
    }
    let packed = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    let reader: Box<dyn AsyncRead + Send + Unpin> = match coding.as_str() {
        #[cfg(feature = "brotli")]
        "br" => Box::new(bufread::BrotliDecoder::new(packed)),
        _ => {
            let mut decoder = bufread::GzipDecoder::new(packed);
            decoder.multiple_members(true);
            Box::new(decoder)
        }
    };
    let frames =
        ReaderStream::with_capacity(reader, 1 << 16).map(|chunk| chunk.map(Frame::data).map_err(Into::into));
    Response::from_parts(head, StreamBody::new(frames).boxed_unsync())
}
