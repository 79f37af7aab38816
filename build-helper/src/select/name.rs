//! Tool names. They depend on the whole document and on no filter, so that selecting never renames.

use std::collections::HashMap;

use crate::diagnostic::{Code, Finding, Report};
use crate::index::Operation;
use crate::options::Options;
use crate::text::underscored;

const DEFAULT_LENGTH: usize = 48;
const LENGTHS: std::ops::RangeInclusive<usize> = 16..=128;
/// `_` and six hexadecimal digits.
const HASH_LENGTH: usize = 7;

pub(crate) struct Name {
    pub tool: String,
    /// Before the prefix, shortening and hashing.
    pub plain: String,
    /// Another operation that would have had the same name.
    pub clashes_with: Option<usize>,
}

pub(crate) struct Naming {
    prefix: String,
    longest: usize,
}

impl Naming {
    pub fn new(options: &Options, report: &mut Report) -> Self {
        let longest = options.max_name_length.unwrap_or(DEFAULT_LENGTH);
        if !LENGTHS.contains(&longest) {
            let message = format!("`max_name_length` must be from {} to {}", LENGTHS.start(), LENGTHS.end());
            report.add(Finding::new(Code::Option, message).about("max_name_length", ""));
        }
        let longest = longest.clamp(*LENGTHS.start(), *LENGTHS.end());
        let mut prefix = options.prefix.clone().unwrap_or_default();
        if !prefix.is_empty() && (!is_tool_name(&prefix) || prefix.len() > longest / 2) {
            let message = format!("`{prefix}` cannot be a prefix");
            let help = format!("use a letter, then letters, digits and `_`, {} at most in all", longest / 2);
            report.add(Finding::new(Code::Option, message).about("prefix", &prefix).help(help));
            prefix.clear();
        }
        if !prefix.is_empty() && !prefix.ends_with('_') {
            prefix.push('_');
        }
        Self { prefix, longest }
    }

    pub fn env_prefix(&self) -> String {
        format!("OAS_MCP_{}", self.prefix.to_ascii_uppercase())
    }

    /// `None` if that would be too long.
    pub fn with_prefix(&self, name: &str) -> Option<String> {
        Some(format!("{}{name}", self.prefix)).filter(|name| name.len() <= self.longest)
    }

    pub fn raw(&self, risk: oas_mcp_table::Risk) -> String {
        format!("{}raw_{risk}", self.prefix)
    }

    pub fn names(&self, operations: &[Operation<'_>]) -> Vec<Name> {
        let mut names: Vec<Name> =
            operations.iter().map(plain_name).map(|plain| self.prefixed(plain)).collect();
        let mut first_with = HashMap::new();
        for index in 0..names.len() {
            let first = *first_with.entry(names[index].tool.clone()).or_insert(index);
            if first != index {
                names[index].clashes_with = Some(first);
                names[first].clashes_with.get_or_insert(index);
            }
        }
        for (index, (name, operation)) in names.iter_mut().zip(operations).enumerate() {
            if name.clashes_with.is_none() && name.tool.len() <= self.longest {
                continue;
            }
            let stem =
                name.tool[..name.tool.len().min(self.longest - HASH_LENGTH)].trim_end_matches('_').to_owned();
            // A second round is needed only if the hashed name is taken too.
            let mut key = operation.key();
            name.tool = loop {
                let hashed = format!("{stem}_{:06x}", fnv1a(&key) >> 8);
                if *first_with.entry(hashed.clone()).or_insert(index) == index {
                    break hashed;
                }
                key.push('+');
            };
        }
        names
    }

    fn prefixed(&self, plain: String) -> Name {
        let starts_well = plain.starts_with(|sign: char| sign.is_ascii_alphabetic());
        let prefix = if self.prefix.is_empty() && !starts_well { "op_" } else { &self.prefix };
        Name { tool: format!("{prefix}{plain}"), plain, clashes_with: None }
    }
}

fn is_name_sign(sign: char) -> bool {
    sign.is_ascii_alphanumeric() || sign == '_'
}

pub(crate) fn is_tool_name(name: &str) -> bool {
    name.starts_with(|sign: char| sign.is_ascii_alphabetic()) && name.chars().all(is_name_sign)
}

fn plain_name(operation: &Operation<'_>) -> String {
    let tidy = |text: &str| underscored(text, is_name_sign).trim_matches('_').to_owned();
    (operation.extension.name.or(operation.id.as_deref()).map(tidy).filter(|name| !name.is_empty()))
        .unwrap_or_else(|| tidy(&format!("{} {}", operation.method.to_ascii_lowercase(), operation.path)))
}

/// Names are stored by users, so this must never change, as the standard library's hasher may.
pub(crate) fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
