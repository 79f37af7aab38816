//! Shortens text for messages, and finds what a caller probably meant.

/// At most `limit` bytes of `text`, ending on a character's boundary.
pub(crate) fn prefix(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|end| text.is_char_boundary(*end)).unwrap_or(0);
    &text[..end]
}

/// As [`prefix`], with an ellipsis if anything is missing.
pub(crate) fn abridged(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}…", prefix(text, limit)) }
}

/// The candidate that `wanted` is most likely a slip for.
pub(crate) fn nearest<'c>(wanted: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let bare = |name: &str| prefix(name, 128).replace(['_', '-', '.'], "").to_lowercase();
    let wanted = bare(wanted);
    let distances =
        candidates.into_iter().map(|candidate| (strsim::osa_distance(&wanted, &bare(candidate)), candidate));
    distances
        .filter(|(distance, _)| *distance <= wanted.len().div_ceil(3))
        .min()
        .map(|(_, candidate)| candidate)
}

/// Text from a document or a reply, with whatever could steer a terminal spelled out as JSON would.
#[cfg(any(feature = "cli", feature = "confirm"))]
pub(crate) fn visible(text: &str) -> String {
    let steers = |sign: char| {
        sign.is_control() && !matches!(sign, '\n' | '\t')
            || matches!(sign, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.replace("\r\n", "\n");
    text.chars()
        .map(|sign| if steers(sign) { format!("\\u{:04x}", u32::from(sign)) } else { sign.into() })
        .collect()
}
