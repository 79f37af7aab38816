//! The places where plain JavaScript, or its engine, would give a wrong value in silence.

use oas_mcp_tests::*;

use super::Shop;

#[tokio::test]
async fn a_forgotten_await_is_an_error_and_writes_nothing() {
    let shop = Shop::open().await;
    let attempt = async |value: &str| {
        let code = format!(
            "const pet = api.getPet({{id: '7'}}), items = api.listPets.items(), own = (async () => 1)();
            await api.addPet({{body: {{value: {value}}}}})"
        );
        shop.error("write", &code).await
    };
    for value in [
        "'Son of ' + pet.name",
        "`${pet}`",
        "own + 1",
        "own.length",
        "[pet].join()",
        "{...pet}",
        "{...pet.catch(() => {})}",
        "{...Promise.all([pet])}",
        "Object.entries(pet)",
        "[...pet]",
        "pet.map(String)",
        "'id' in pet",
        "JSON.stringify(pet)",
        "structuredClone(pet)",
        "base64.encode(pet)",
    ] {
        assert_holds(&attempt(value).await, &["was not awaited", "At line 2", "No write was sent"]);
    }
    for value in [
        "items.length",
        "(await items).map(String)",
        "[...items]",
        "{...items}",
        "`${items}`",
        "await Array.fromAsync(pet)",
    ] {
        assert_holds(&attempt(value).await, &["for await", "No write was sent"]);
    }
    for value in ["[1].filter(async () => false)", "[...[1].values().filter(async () => false)]"] {
        assert_holds(&attempt(value).await, &["`filter` cannot await", "No write was sent"]);
    }
}

#[tokio::test]
async fn promises_still_work_as_promises() {
    let shop = Shop::open().await;
    let code = "const get = id => api.getPet({id}), id = pet => pet.id;
        console.log(get('7').then(id) instanceof Promise, Promise.resolve());
        return [
            await get('7').then(id).finally(() => {}), await get('gone').catch(error => error.status),
            (await Promise.all([].concat(get('7'), [get('7')]))).map(id), id(await Promise.race([get('7')])),
            (await Promise.allSettled([get('gone')]))[0].status, id(await Promise.any([get('gone'), get('7')])),
            await Array.fromAsync([get('7')], id), (await (await api.listPets.items()).next()).value,
            await Array.fromAsync((async function* () { yield* api.listPets.items({_max_items: 2}) })(), id),
            [1, 2, 3].filter((n, index) => n > 1 && index < 2),
        ]";
    let blocks = shop.blocks("read", code).await;
    assert_eq!(blocks[0], r#"[7,404,[7,7],7,"rejected",7,[7],{"id":1},[1,2],[2]]"#);
    assert_holds(&blocks[1], &["true [a promise was not awaited"]);
}

#[tokio::test]
async fn parsing_and_cloning_keep_every_value() {
    let shop = Shop::open().await;
    let code = "const text = '[9007199254740993, 1.5, \"9007199254740993\"]';
        return [JSON.parse(text), JSON.parse(text, (_, value) => typeof value == 'bigint' ? value + 2n : value)[0], JSON.parse('2', (_, n) => n + 1)]";
    assert_eq!(shop.value(code).await, r#"[[9007199254740993,1.5,"9007199254740993"],9007199254740995,3]"#);
    let code =
        "const first = {id: 2n ** 60n, at: new Date(0), tags: new Set([[1]]), by: new Map([['a', {}]])};
        first.self = first;
        const {self, ...copy} = structuredClone(first);
        first.by.get('a').changed = true;
        return [copy, self.self === self, self === first]";
    assert_eq!(
        shop.value(code).await,
        r#"[{"id":1152921504606846976,"at":"1970-01-01T00:00:00.000Z","tags":[[1]],"by":{"a":{}}},true,false]"#
    );
}

#[tokio::test]
async fn a_locale_is_refused_and_not_ignored() {
    let shop = Shop::open().await;
    for code in [
        "'a10'.localeCompare('a9', undefined, {numeric: true})",
        "new Date(0).toLocaleDateString('de')",
        "new Date(0).toLocaleString(undefined, {timeZone: 'Asia/Tokyo'})",
        "(1234.5).toLocaleString('de')",
        "1n.toLocaleString('de')",
        "'I'.toLocaleLowerCase('tr')",
    ] {
        assert_holds(&shop.error("read", code).await, &["takes no locale or options", "At line 1"]);
    }
    let code = "return ['Zoe', 'fig', 'Eve', 'éve', 'eve', 'abe'].sort((a, b) => a.localeCompare(b))";
    assert_eq!(shop.value(code).await, r#"["abe","eve","Eve","éve","fig","Zoe"]"#);
}

#[tokio::test]
async fn code_in_a_fence_runs_and_keeps_its_line_numbers() {
    let shop = Shop::open().await;
    assert_eq!(shop.value("```javascript\r\nreturn `a${1}`\r\n```\r\n").await, r#""a1""#);
    assert_holds(&shop.error("read", "```\nnull.name\n```").await, &["At line 2: null.name"]);
}
