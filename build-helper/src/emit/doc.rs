//! A document's prose as a doc comment that is text and nothing else: no doctest, link or HTML.

use proc_macro2::TokenStream;
use quote::quote;

use crate::text::line;

const LONGEST: usize = 300;

/// The first paragraph, on one line, with every sign that Markdown could act on escaped.
pub(super) fn doc(text: &str) -> TokenStream {
    let mut escaped = String::from(" ");
    for (at, sign) in line(text.split("\n\n").next().unwrap_or(text), LONGEST).char_indices() {
        let opens_block = at < 10 && matches!(sign, '-' | '+' | '=' | '.' | ')');
        if opens_block || "\\`*_[]<>#&|~:!".contains(sign) {
            escaped.push('\\');
        }
        escaped.push(sign);
    }
    quote!(#[doc = #escaped])
}
