//! What a script's calls give it, and the guards that they pass.

use oas_mcp_tests::*;

use super::{KEY, Shop};

#[tokio::test]
async fn the_value_comes_first_and_the_logs_after_it() {
    let shop = Shop::open().await;
    let code = "const pet = await api.getPet({id: '7'}); console.log('got', pet, 1n); console.error('é'); return [pet.name];";
    assert_eq!(shop.blocks("read", code).await, [r#"["Rex"]"#, "got {\"id\":7,\"name\":\"Rex\"} 1\né"]);
    assert_eq!(shop.api.last().header("x-key"), Some(KEY));
    let kinds =
        "return [new Map([['a', 1]]), new Set([2]), 0 / 0, 'listPets' in api, Object.keys(api).length]";
    assert_eq!(shop.value(kinds).await, r#"[{"a":1},[2],"NaN",true,4]"#);
    assert_holds(&shop.blocks("read", "async () => 1").await[1], &["returned nothing", "`return`"]);
}

#[tokio::test]
async fn a_reply_comes_whole_in_the_form_that_it_has() {
    let shop = Shop::open().await;
    let code = "const get = id => api.getPet({id});
        return [(await get('long')).name.length, await get('text'), await get('bytes'), await api.getPet({id: '7', _pick: ['id']})]";
    assert_eq!(
        shop.value(code).await,
        r#"[200000,"Née",{"base64":"AAH/","content_type":"application/zip"},{"id":7}]"#
    );
    let code = "return [await api.getPet({id: 'blank'}), await api.getPet({id: 'none'})]";
    assert_eq!(shop.value(code).await, r#"["",null]"#);
    let code = "const {status, headers} = await api.addPet.response({body: {}}); return [status, headers.location, await api.deletePet({id: '1'})]";
    let blocks = shop.blocks("destructive", code).await;
    assert_eq!(
        blocks,
        [
            r#"[201,"/pets/1",null]"#,
            "Writes:\n- 1 × addPet: HTTP 201 Created\n- 1 × deletePet: HTTP 204 No Content"
        ]
    );
}

#[tokio::test]
async fn integers_keep_their_digits_both_ways() {
    let shop = Shop::open().await;
    let code = "const pet = await api.getPet({id: 'big'}); await api.addPet({body: pet});
        return [Object.values(pet).map(value => typeof value), pet.id + 2n, JSON.stringify(pet.low)]";
    assert_eq!(
        shop.blocks("write", code).await[0],
        r#"[["bigint","bigint","number","number"],9007199254740995,"-9223372036854775808"]"#
    );
    assert_eq!(
        shop.api.last().text(),
        r#"{"id":9007199254740993,"low":-9223372036854775808,"small":7,"ratio":0.5}"#
    );
    for (value, complaint) in
        [("9007199254740993", "BigInt"), ("NaN", "`id` is NaN"), ("api.getPet({id: '7'})", "not awaited")]
    {
        let error = shop.error("write", &format!("await api.addPet({{body: {{id: {value}}}}})")).await;
        assert_holds(&error, &[complaint, "At line 1", "No write was sent"]);
    }
}

#[tokio::test]
async fn base64_is_safe_for_any_text() {
    let shop = Shop::open().await;
    let code =
        r"return [base64.encode('Née 🐈'), base64.decode('TsOp\nZQ=='), base64.decode('77u/YQ').length]";
    assert_eq!(shop.value(code).await, r#"["TsOpZSDwn5CI","Née",2]"#);
    assert_holds(&shop.error("read", "base64.decode('Yf8=')").await, &["not UTF-8, from byte 1"]);
    // This is a byte order mark, `[1]` and CRLF.
    let code = "const text = base64.decode('77u/WzFdDQo='); return [base64.encode(text), JSON.parse(text)]";
    assert_eq!(shop.value(code).await, r#"["77u/WzFdDQo=",[1]]"#);
}

#[tokio::test]
async fn items_are_read_over_all_pages_and_no_further_than_wanted() {
    let shop = Shop::open().await;
    assert_eq!(
        shop.value("for await (const pet of api.listPets.items()) if (pet.id == 2) return pet").await,
        r#"{"id":2}"#
    );
    assert_eq!(shop.api.targets(), ["/pets"]);
    let code = "const read = () => Array.fromAsync(api.listPets.items({}), pet => pet.id); return Promise.all([read(), read()])";
    assert_eq!(shop.value(code).await, "[[1,2,3,4,5,6],[1,2,3,4,5,6]]");
    assert_holds(
        &shop.error("read", "\nfor await (const pet of api.listPets.items({page: 0}));").await,
        &["`page`", "At line 2"],
    );
    let code = "return Array.fromAsync(api.listPets.items({_max_items: 3}), pet => pet.id)";
    assert_eq!(shop.blocks("read", code).await, ["[1,2,3]"]);
    let one_page = shop.blocks("read", "return (await api.listPets()).length").await;
    assert_eq!(
        one_page,
        ["2", "listPets: A reply was only one page of a list. `.items(args)` reads them all."]
    );
    assert_holds(&shop.error("read", "await api.listPets({_pick: ['nope']})").await, &["has no `nope`"]);
    let picked = shop.blocks("read", "return Array.fromAsync(api.listPets.items({_pick: ['nope']}))").await;
    assert_holds(&picked[1], &["has no `nope`"]);
    assert_holds(&shop.error("read", "return api.listPets.items()").await, &["for await"]);
}

#[tokio::test]
async fn calls_run_side_by_side_within_the_limit() {
    let shop = Shop::serve("api.yaml --allow write --max-in-flight 3 --timeout 2").await;
    let error = shop
        .error("write", "await Promise.all([1, 2, 3, 4, 5].map(n => api.addPet({body: {hang: n}})))")
        .await;
    assert_eq!(shop.api.seen().len(), 3);
    assert_holds(&error, &["sent (3)", "not sent, because the script had ended: 2"]);
}

#[tokio::test]
async fn a_call_above_the_ceiling_sends_nothing() {
    let shop = Shop::open().await;
    for (risk, call, needed) in [
        ("read", "api.addPet({body: {}})", "run_write_script"),
        ("read", "api.addPet.response({body: {}})", "run_write_script"),
        ("read", "api.addPet.items({body: {}}).next()", "run_write_script"),
        ("write", "api['delete' + 'Pet']({id: '1'})", "run_destructive_script"),
        ("read", "api.run_write_script({code: ''})", "no tool"),
    ] {
        assert_holds(&shop.error(risk, &format!("await {call}")).await, &[needed, "No write was sent"]);
    }
    assert!(shop.api.seen().is_empty());
}

#[tokio::test]
async fn with_confirm_a_destructive_call_is_refused() {
    let shop = Shop::serve("api.yaml --allow destructive --confirm").await;
    let error =
        shop.error("destructive", "await api.addPet({body: {}}); await api.deletePet({id: '1'})").await;
    assert_holds(&error, &["confirmation", "call it directly", "sent (1)"]);
    assert_eq!(shop.api.targets(), ["/pets"]);
}

#[tokio::test]
async fn each_call_is_checked_redacted_limited_and_audited() {
    let shop = Shop::serve("api.yaml --rate-limit 2/h").await;
    let code = "const attempt = id => api.getPet({id}).then(pet => [...pet.name].join(''), error => error.message);
        return [await attempt('echo'), await attempt('..'), await attempt(), await attempt('7'), await attempt('7')]";
    let blocks = shop.blocks("read", code).await;
    let outcomes: Vec<String> = serde_json::from_str(&blocks[0]).unwrap();
    for (outcome, wanted) in
        outcomes.iter().zip(["[REDACTED]", "Nothing was sent", "`id`", "Rex", "rate limit"])
    {
        assert_holds(outcome, &[wanted]);
    }
    assert_holds(&blocks[1], &["getPet: ", "was hidden"]);
    assert_eq!(shop.api.targets(), ["/pets/echo", "/pets/7"]);
    // The log is written on a thread of its own, and the script's line comes last.
    shop.api.until(|_| shop.folder.read("log").contains("tool=\"run_read_script\" outcome")).await;
    let log = shop.folder.read("log");
    let audited =
        |tool: &str| log.lines().filter(|line| line.contains(&format!("tool=\"{tool}\" outcome"))).count();
    assert_eq!((audited("getPet"), audited("run_read_script")), (5, 1), "{log}");
}

#[tokio::test]
async fn the_policy_applies_and_its_notice_reaches_the_model() {
    let shop = Shop::serve("policy.toml").await;
    let code = "await api.getPet({id: '7'}); return api.getPet({id: '7'})";
    assert_eq!(shop.blocks("read", code).await, [r#"{"id":7}"#, "Names are private."]);
}
