//! Matches a text in any of the spellings that an API may echo it in: raw, percent-encoded, or JSON- or HTML-escaped.

/// The bytes with which an escape begins.
pub(super) const ESCAPE_OPENERS: [u8; 3] = *b"%\\&";
/// The most bytes that one byte of a text can take when it is escaped.
pub(super) const MAX_EXPANSION: usize = 12;

/// Returns how many bytes at the start of `text` spell `wanted`. Each of its characters may be escaped.
pub(super) fn match_length(wanted: &str, text: &[u8]) -> Option<usize> {
    if text.starts_with(wanted.as_bytes()) {
        return Some(wanted.len());
    }
    let mut at = 0;
    for character in wanted.chars() {
        let mut length = character_length(character, &text[at..]);
        if length.is_none() && at > 0 {
            at += gap_length(&text[at..], character);
            length = character_length(character, &text[at..]);
        }
        at += length?;
    }
    Some(at)
}

/// Returns the length of what may stand between two characters of a text: the line break and indentation of wrapped
/// text, or the zero byte of UTF-16.
fn gap_length(text: &[u8], next: char) -> usize {
    const GAPS: [&[u8]; 6] = [b"\0", b"\n", b"\r\n", br"\n", br"\r\n", br"\u0000"];
    const MAX_INDENTATION: usize = 64;
    let Some(gap) = GAPS.iter().find(|gap| text.starts_with(gap)) else { return 0 };
    if next.is_whitespace() {
        return gap.len();
    }
    let after = text[gap.len()..].iter().take(MAX_INDENTATION);
    gap.len() + after.take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn character_length(character: char, text: &[u8]) -> Option<usize> {
    let escaped = match text.first()? {
        b'%' => percent_escape(character, text),
        b'\\' => json_escape(character, text),
        b'&' => html_entity(character, text),
        b'+' if character == ' ' => Some(1),
        _ => None,
    };
    let is_literal = || text.starts_with(character.encode_utf8(&mut [0; 4]).as_bytes());
    escaped.or_else(|| is_literal().then_some(character.len_utf8()))
}

fn starts_with_hex(text: &[u8], value: u32, digits: usize) -> bool {
    let written = text.get(..digits).and_then(|hex| {
        hex.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)?))
    });
    written == Some(value)
}

/// A character may be encoded once, or twice when one URL is inside another.
fn percent_escape(character: char, text: &[u8]) -> Option<usize> {
    character.encode_utf8(&mut [0; 4]).bytes().try_fold(0, |at, byte| {
        let fits = |lead: &&[u8]| {
            text[at..].strip_prefix(*lead).is_some_and(|rest| starts_with_hex(rest, byte.into(), 2))
        };
        [&b"%"[..], b"%25"].into_iter().find(fits).map(|lead| at + lead.len() + 2)
    })
}

/// An escape has up to three backslashes, because JSON is often nested in a JSON string.
fn json_escape(character: char, text: &[u8]) -> Option<usize> {
    let backslashes = |text: &[u8]| text.iter().take(3).take_while(|byte| **byte == b'\\').count();
    let by_code = character.encode_utf16(&mut [0; 2]).iter().try_fold(0, |at, unit| {
        let letter = at + backslashes(&text[at..]);
        let is_escape = letter > at && text.get(letter) == Some(&b'u');
        (is_escape && starts_with_hex(&text[letter + 1..], (*unit).into(), 4)).then_some(letter + 5)
    });
    by_code.or_else(|| {
        let at = if character == '\\' { 1 } else { backslashes(text) };
        let follows = text.get(at).is_some_and(|byte| char::from(*byte) == character);
        (matches!(character, '"' | '/' | '\\') && follows).then_some(at + 1)
    })
}

fn html_entity(character: char, text: &[u8]) -> Option<usize> {
    let end = text.iter().take(10).position(|byte| *byte == b';')?;
    let name = std::str::from_utf8(&text[1..end]).ok()?;
    let fits = match name.strip_prefix('#') {
        Some(number) => {
            let code =
                number.strip_prefix('x').map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
            code == Ok(u32::from(character))
        }
        None if character == '&' => name == "amp",
        // HTML has a name for almost every punctuation mark. The rest of the text must match too, so any name will do.
        None => character.is_ascii_punctuation() && name.bytes().all(|byte| byte.is_ascii_alphabetic()),
    };
    fits.then_some(end + 1)
}
