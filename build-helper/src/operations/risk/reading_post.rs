//! Finds the POSTs that seem only to read, such as a search whose query is too large for a URL.
//!
//! A wrong guess here would let a write pass as a read, so it changes no risk. It is only proposed to the user.

use oas_mcp_table::{Risk, verb};

use super::credential;
use super::evidence::{Evidence, words};

/// Whether an operation that is a write by its method alone seems only to read.
pub(in crate::operations) fn seems_to_read(evidence: &Evidence<'_>) -> bool {
    // A pattern could not name a path with a `*` without naming others too.
    let is_candidate =
        evidence.method == "POST" && evidence.declared_risk == Risk::Read && !evidence.path.contains('*');
    is_candidate
        && says_it_reads(evidence.id.unwrap_or_default(), evidence.opening_sentence(), evidence.path)
        && !only_creates(evidence)
        && !credential::is_handed_out(evidence, true)
}

fn says_it_reads(id: &str, sentence: &str, path: &str) -> bool {
    let mut name = words(id);
    name.retain(|word| word != "post");
    let mut sentence = words(without_name(sentence, id));
    sentence.retain(|word| word != "bulk" && word != "batch");
    let names = Names { name, sentence, path: words(path) };
    names.have_reading_verb() && !names.speak_of_change()
}

/// Go's comments open with the function's name: "Range gets the keys".
fn without_name<'s>(sentence: &'s str, id: &str) -> &'s str {
    match sentence.split_once(' ') {
        Some((name, rest))
            if id.contains(name) && rest.split(' ').next().is_some_and(is_third_person_read) =>
        {
            rest
        }
        _ => sentence,
    }
}

/// The words by which an operation goes.
struct Names {
    /// Its operationId, without the method.
    name: Vec<String>,
    sentence: Vec<String>,
    path: Vec<String>,
}

impl Names {
    fn have_reading_verb(&self) -> bool {
        let Self { name, sentence, path } = self;
        let by_sentence =
            sentence.first().is_some_and(|first| is_reading_verb(first) || is_third_person_read(first));
        // A name that is made from the path has no verb, even if it begins with "list".
        let by_name = name.len() > 1 && is_reading_verb(&name[0]) && name.first() != path.first();
        let ends = [name.first(), name.last(), path.last()];
        by_sentence || by_name || ends.into_iter().flatten().any(|word| is_search(word))
    }

    fn speak_of_change(&self) -> bool {
        let Self { name, sentence, path } = self;
        // To run a query changes nothing.
        let by_sentence = sentence
            .first()
            .is_some_and(|first| changes(first) && !matches!(first.trim_end_matches('s'), "run" | "execute"));
        let mut verbs = name.iter().filter_map(|word| verb(word));
        let by_name = verbs.any(|known| known.risk > Risk::Read && !known.may_be_noun);
        let mut pairs = sentence.windows(2).chain(name.windows(2));
        let has_second_verb =
            pairs.any(|pair| matches!(&*pair[0], "or" | "and" | "then") && changes(&pair[1]));
        // A query in one of these languages can write.
        let joined = [name, sentence, path].map(|words| words.concat()).concat();
        let takes_any_statement =
            ["sql", "graphql", "cypher"].iter().any(|language| joined.contains(language));
        by_sentence || by_name || has_second_verb || takes_any_statement
    }
}

/// "Test", "export", "download" and "watch" are missing, since as POSTs they often send, start or subscribe.
fn is_reading_verb(word: &str) -> bool {
    is_search(word)
        || matches!(
            word,
            "get"
                | "list"
                | "fetch"
                | "find"
                | "retrieve"
                | "describe"
                | "count"
                | "compare"
                | "validate"
                | "preview"
                | "render"
                | "parse"
                | "compute"
                | "estimate"
                | "scroll"
                | "facet"
                | "recommend"
                | "discover"
        )
}

fn is_third_person_read(word: &str) -> bool {
    let mut plain_forms = ["s", "es"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    matches!(word, "returns" | "shows" | "displays") || plain_forms.any(is_reading_verb)
}

/// These say that an operation reads even at the end of a name or a path, where other verbs may be nouns.
fn is_search(word: &str) -> bool {
    matches!(word, "search" | "query" | "lookup")
}

/// Whether a word is a verb that changes something, in either person.
fn changes(word: &str) -> bool {
    verb(word).or_else(|| verb(word.strip_suffix('s')?)).is_some_and(|known| known.risk > Risk::Read)
}

/// Whether its documented successes say that it made something or started a job.
fn only_creates(evidence: &Evidence<'_>) -> bool {
    let has = |status| evidence.operation.get("responses").and_then(|replies| replies.get(status)).is_some();
    (has("201") || has("202")) && !has("200")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_verb_counts_unless_something_speaks_of_a_change() {
        for (id, sentence, path, reads) in [
            ("", "", "/indexes/search", true),
            ("multi_search_with_post", "Perform a multi-search", "/multi-search", true),
            ("KV_Range", "Range gets the keys in the range", "/v3/kv/range", true),
            ("POST_DescribeHosts", "", "/#Action=DescribeHosts", true),
            ("readWorkflows", "Bulk get workflows", "/workflows", true),
            ("KV_Put", "Put puts the given key into the store", "/v3/kv/put", false),
            ("", "Save a search", "/search", false),
            ("createSavedSearch", "", "/searches", false),
            ("getOrCreateCart", "", "/cart", false),
            ("queryDeleteRows", "", "/rows", false),
            ("", "Search users, then delete them", "/users", false),
            ("", "Find and replace", "/text", false),
            ("", "Return an order", "/orders/{id}/return", false),
            ("query", "Run a SQL query", "/query", false),
            ("post_list_items", "", "/list/items", false),
            ("", "", "/shopping/list", false),
            ("", "Run a GraphQL query", "/query", false),
            ("", "Parse a PromQL query", "/parse_query", true),
            ("testHook", "Test a webhook", "/hooks/{id}/tests", false),
        ] {
            assert_eq!(says_it_reads(id, sentence, path), reads, "{id} {sentence} {path}");
        }
    }
}
