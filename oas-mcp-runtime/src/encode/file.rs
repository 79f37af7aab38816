//! The argument that stands for a file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde_json::Value;

use crate::File;

/// Whether a value that may be a file or something else is meant as a file.
pub(super) fn is_file(value: &Value) -> bool {
    value.as_object().is_some_and(|members| {
        members.keys().all(|key| matches!(&**key, "base64" | "text" | "filename" | "content_type"))
    })
}

/// On failure, what is wrong with it.
pub(crate) fn read_file(value: &Value) -> Result<File, &'static str> {
    let member = |name: &str| value.get(name).and_then(Value::as_str);
    let data = match (member("base64"), member("text")) {
        _ if !is_file(value) => return Err("is not a file"),
        (Some(encoded), None) => {
            // Line breaks and the URL-safe alphabet each have one meaning.
            let standard =
                encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
                    b'-' => b'+',
                    b'_' => b'/',
                    _ => byte,
                });
            STANDARD_PAD_INDIFFERENT
                .decode(standard.collect::<Vec<u8>>())
                .map_err(|_| "has a `base64` that is not valid base64")?
        }
        (None, Some(text)) => text.as_bytes().to_vec(),
        _ => return Err("needs exactly one of `base64` and `text`"),
    };
    let content_type = member("content_type");
    if content_type.is_some_and(|text| text.contains(char::is_control) || text.parse::<mime::Mime>().is_err())
    {
        return Err("has a `content_type` that is not a media type");
    }
    Ok(File {
        data,
        filename: member("filename").map(String::from),
        content_type: content_type.map(String::from),
    })
}
