//! The account from which a model tells which writes took effect.

use oas_mcp_tests::*;

use super::Shop;

#[tokio::test]
async fn one_failure_among_many_writes_is_named_and_so_are_the_others() {
    let shop = Shop::open().await;
    let code = "for (let n = 1; n <= 30; n++)
        await api.addPet({body: {about: 'x'.repeat(5000), labels: ['urgent'], owner: {n: n == 17 ? 'crash' : n}}}).catch(() => {});";
    let others: Vec<String> =
        (1..=30).filter(|n| *n != 17).map(|n| format!("{{body.owner.n: {n}}}")).collect();
    let account = format!(
        "- addPet, 30 calls, all with {{body.about: \"{x}…{x}\", body.labels: [\"urgent\"]}}:
  - HTTP 201 Created (29): {}
  - HTTP 500 Internal Server Error, so it may have taken effect (1): {{body.owner.n: \"crash\"}}",
        others.join(", "),
        x = "x".repeat(39)
    );
    assert_eq!(
        shop.blocks("write", &format!("{code} return 1")).await[1],
        format!("Not every write is known to have succeeded:\n{account}")
    );
    assert_holds(&shop.error("write", &format!("{code} throw 1")).await, &["sent (30)", &account]);
}

#[tokio::test]
async fn a_caught_write_with_an_unknown_outcome_is_named() {
    let shop = Shop::open().await;
    let code =
        "await api.deletePet({id: '1'}); await api.addPet({body: {drop: 7}}).catch(() => {}); return 1";
    assert_holds(
        &shop.blocks("destructive", code).await[1],
        &["- deletePet {id: \"1\"}: HTTP 204 No Content\n- addPet {body.drop: 7}: ", "may have taken effect"],
    );
}

#[tokio::test]
async fn writes_are_told_apart_wherever_they_differ() {
    let shop = Shop::open().await;
    let account = async |body: &str| {
        shop.error("write", &format!("for (const n of [1, 2]) await api.addPet({{body: {body}}}); throw 1"))
            .await
    };
    assert_holds(&account("{text: 'é'.repeat(200) + n + 'é'.repeat(200)}").await, &["é1é", "é2é"]);
    assert_holds(&account("{text: 'é'.repeat(9000) + n}").await, &["é1\"}", "é2\"}"]);
    assert_holds(
        &account("{id: n, text: String(n).repeat(9000)}").await,
        &["{body.id: 1, ", "(id 1)", "(id 2)"],
    );
    assert_holds(&account("{rows: Array(20000).fill({a: 1}), z: n}").await, &["{body.z: 1}, {body.z: 2}"]);
    assert_holds(&account("{same: 1}").await, &["all with {body.same: 1}:", "(2): call 1, call 2"]);
}

#[tokio::test]
async fn an_undefined_filter_does_not_delete_everything() {
    let paths = "
paths:
  /todos:
    parameters: [{name: owner, in: query}, {name: filter, in: query, style: deepObject}]
    post: {}
    patch: {requestBody: {content: {application/json: {}}}}
    delete: {}";
    let line = "api.yaml --allow destructive --raw-requests";
    let shop = Shop::in_front_of(Upstream::ok().await, paths, line).await;
    for (code, complaint) in [
        ("api.delete_todos({owner: undefined})", "`owner` is undefined"),
        ("api.delete_todos({}.filter)", "arguments is undefined"),
        ("api.delete_todos(null)", "arguments is null"),
        ("api.delete_todos({owner: 'ann'.trim})", "`owner` is a function"),
        ("api.delete_todos(Object.create({owner: 'ann'}))", "arguments is not a plain object"),
        (
            "api.delete_todos({filter: new (class { get id() { return 1; } })()})",
            "`filter` is not a plain object",
        ),
        ("api.patch_todos({body: {where: {name: /^a/}}})", "`name` is not a plain object"),
        ("api.delete_todos(new Map([['owner', undefined]]))", "`owner` is undefined"),
        ("api.delete_todos({filter: {owner: undefined, done: true}})", "`owner` is undefined"),
        ("api.patch_todos({body: {where: {_id: undefined}, done: true}})", "`_id` is undefined"),
        ("api.raw_destructive({method: 'DELETE', path: '/x', query: {id: undefined}})", "`id` is undefined"),
        ("api.raw_write({method: 'PATCH', path: '/x', query: {id: undefined}})", "`id` is undefined"),
        ("api.delete_todos({owner: api.post_todos({nothing: 1}).catch(() => {})})", "not awaited"),
    ] {
        assert_holds(&shop.error("destructive", &format!("await {code}")).await, &[complaint]);
    }
    let harmless = "await api.post_todos({owner: undefined, other: undefined});
        await api.patch_todos({owner: 2n ** 60n, body: {}})";
    shop.blocks("write", harmless).await;
    assert_eq!(shop.api.targets(), ["/todos", "/todos?owner=1152921504606846976"]);
    assert_eq!(shop.api.last().text(), "{}");
}
