//! Which variant of a union a value is, in a reply, in a hook and in a conversion.
#![deny(warnings, missing_docs, clippy::pedantic)]

use api::types::{
    Account, AccountCheck, AccountNotes, AccountPay, AccountShape, AccountSpare, AccountSpares,
    AccountWrapped, ChangeChannelBody, Channel, Direct, Failed, Group, PostAccountBody,
};
use oas_mcp_runtime::Convert;
use oas_mcp_tests::*;
use serde_json::{Value, from_value, json};

pub mod api {
    //! The fixture.
    oas_mcp_runtime::include_openapi!("fixtures/unions.yaml", allow = write);
}

fn channel(json: Value) -> Channel {
    from_value(json).unwrap()
}

fn account(json: Value) -> Account {
    from_value(json).unwrap()
}

#[test]
fn an_integer_or_a_boolean_tells_variants_apart() {
    assert!(matches!(channel(json!({"type": 1})), Channel::Direct(_)));
    assert!(matches!(channel(json!({"type": 3.0, "name": "a"})), Channel::Group(_)));
    assert!(matches!(channel(json!({"type": 2})), Channel::Room(_)));
    assert!(matches!(channel(json!({"type": 9})), Channel::Undocumented(_)));
    assert!(matches!(account(json!({"check": {"ok": false}})).check, Some(AccountCheck::Failed(_))));
    // A constant counts even where only one variant has it.
    assert!(matches!(account(json!({"shape": {"depth": 0}})).shape, Some(AccountShape::Flat(_))));
    assert!(matches!(account(json!({"shape": {"depth": 2}})).shape, Some(AccountShape::Solid(_))));

    assert_eq!(
        json!([Direct::new(), Group::new(), Failed::new()]),
        json!([{"type": 1}, {"type": 3}, {"ok": false}])
    );
}

#[tokio::test]
async fn a_value_that_nearly_fits_a_variant_does_not_get_past_a_hook() {
    for (tool, reply, wanted) in [
        ("getChannel", json!({"type": 0, "topic": "secret", "new": 1}), Ok(r#"{"type":0,"new":1}"#)),
        (
            "getChannel",
            json!({"type": 0, "topic": "secret", "nsfw": "no"}),
            Err("`nsfw` should be a boolean"),
        ),
        ("getChannel", json!({"type": "0", "topic": "secret"}), Err("`type` should be an integer")),
        ("getChannel", json!({"topic": "secret"}), Err("`type` is missing")),
        ("getAccount", json!({"pay": {"number": "secret"}}), Ok(r#"{"pay":{"number":""}}"#)),
        ("getAccount", json!({"pay": {"wallet": "w"}}), Ok(r#"{"pay":{"wallet":"w"}}"#)),
        (
            "getAccount",
            json!({"pay": {"number": "secret", "year": "x"}}),
            Err("`pay.year` should be an integer"),
        ),
        ("getAccount", json!({"pay": {"number": "secret", "iban": "i"}}), Err("`pay` is not clearly one of")),
        ("getAccount", json!({"pay": {"year": "secret", "iban": "i"}}), Err("`pay.number` is missing")),
        (
            "getAccount",
            json!({"pay": {"number": null, "iban": "i"}}),
            Ok(r#"{"pay":{"number":null,"iban":"i"}}"#),
        ),
        (
            "getAccount",
            json!({"cards": [{"since": "s"}, {"since": "s"}]}),
            Ok(r#"{"cards":[{"since":"s"},{"since":"s"}]}"#),
        ),
        (
            "getAccount",
            json!({"cards": [{"number": "secret", "year": "x"}]}),
            Err("`cards[0].year` should be"),
        ),
        ("getAccount", json!({"spare": {"number": "secret"}}), Ok(r#"{"spare":{"number":""}}"#)),
        ("getAccount", json!({"spares": [{"number": "secret"}]}), Ok(r#"{"spares":[{"number":""}]}"#)),
        (
            "getAccount",
            json!({"wrapped": {"data": {"number": "secret"}}}),
            Ok(r#"{"wrapped":{"data":{"number":""}}}"#),
        ),
        ("getAccount", json!({"notes": {"since": null}}), Ok(r#"{"notes":{"since":null}}"#)),
        ("getAccount", json!({"spares": [{"number": null}]}), Ok(r#"{"spares":[{"number":null}]}"#)),
        ("getAccount", json!({"notes": {"password": "secret"}}), Ok(r#"{"notes":{}}"#)),
        ("getAccount", json!({"owner": {"number": "secret", "year": "x"}}), Err("`owner.year` should be")),
        // The field that a hook may hide comes after the first part that does not fit its variant.
        ("getAccount", json!({"holder": {"card": {"number": "secret"}}}), Err("`holder.id` is missing")),
        ("getAccount", json!({"holder": {"card": {"other": 1}}}), Ok(r#"{"holder":{"card":{"other":1}}}"#)),
        ("getAccount", json!({"spares": [{}, {"number": "secret"}]}), Err("`spares[0].number` is missing")),
        (
            "getAccount",
            json!({"home": {"channel": {"type": 0, "topic": "secret", "nsfw": "no"}}}),
            Err("`home.channel.nsfw` should be a boolean"),
        ),
    ] {
        let upstream = Upstream::always(Answer::json(reply)).await;
        let builder = api::server()
            .after(|_: api::GetChannel, reply, _| async move {
                reply.edit(|channel| {
                    if let Channel::Room(room) = channel {
                        room.topic = None;
                    }
                })
            })
            .after(|_: api::GetAccount, reply, _| async move {
                reply.edit(|account| {
                    if let Some(AccountPay::Card(card)) = &mut account.pay {
                        card.number.clear();
                    }
                    if let Some(AccountSpares::Cards(cards)) = &mut account.spares {
                        cards[0].number.clear();
                    }
                    if let Some(AccountWrapped::Typed(wrapped)) = &mut account.wrapped {
                        wrapped.data.as_mut().unwrap().number.clear();
                    }
                    if let Some(AccountNotes::Texts(texts)) = &mut account.notes {
                        texts.clear();
                    }
                    if let Some(AccountSpare::Card(card)) = &mut account.spare {
                        card.number.clear();
                    }
                })
            });
        let server = builder.base_url(&upstream.url).build().unwrap();
        match wanted {
            Ok(text) => assert_eq!(call(&server, tool, json!({})).await.unwrap().text(), Some(text)),
            Err(complaint) => {
                let text = refusal(&server, tool, json!({})).await;
                assert!(text.contains(complaint) && !text.contains("secret"), "{text}");
            }
        }
    }
    // Code that only reads still gets such a value, and can send it back.
    let read = account(json!({"pay": {"number": 7}}));
    assert_eq!(read.convert::<Account>().unwrap().pay, Some(AccountPay::Undocumented(json!({"number": 7}))));
}

#[tokio::test]
async fn the_variants_that_do_not_fit_do_not_keep_a_valid_reply_from_an_edit() {
    let nested = |inner, _| json!({"not": true, "of": [inner]});
    let deep = json!({"filter": (0..40).fold(json!({"not": true, "new": 1}), nested)});
    let summary = json!({"wallet": {"count": 1, "room": {"type": 0, "id": "1", "name": "a"}}});
    for reply in [deep, summary] {
        let upstream = Upstream::always(Answer::json(reply.clone())).await;
        let builder = api::server().after(|_: api::GetAccount, reply, _| async move { reply.edit(|_| ()) });
        let server = builder.base_url(&upstream.url).build().unwrap();
        assert_eq!(call(&server, "getAccount", json!({})).await.unwrap().text(), Some(&*reply.to_string()));
    }
}

#[tokio::test]
async fn an_integer_that_is_not_listed_is_sent_back() {
    let upstream = Upstream::ok().await;
    let server = api::server().base_url(&upstream.url).build().unwrap();
    let json = json!({"level": 3, "kinds": [1, 16]});
    server.call(api::PutAccount::new(account(json.clone()))).await.unwrap();
    assert_eq!(upstream.last().text(), json.to_string());

    let too_long = Account { name: Some("Too long".into()), ..account(json.clone()) };
    assert_holds(
        &server.call(api::PutAccount::new(too_long)).await.unwrap_err().to_string(),
        &["`body.name`"],
    );
    assert_holds(&refusal(&server, "putAccount", json!({"body": json})).await, &["`body.level`"]);
}

#[test]
fn a_conversion_takes_the_variant_with_the_most_fields_and_drops_the_others() {
    let room =
        json!({"type": 0, "id": "1", "name": "a", "topic": "t", "grants": [{"id": "9", "x": 1}], "new": 2});
    let body: ChangeChannelBody = channel(room).convert().unwrap();
    assert!(matches!(body, ChangeChannelBody::RoomChange(_)));
    assert_eq!(json!(body), json!({"name": "a", "topic": "t", "grants": [{"x": 1}], "new": 2}));
}

#[test]
fn a_conversion_names_what_its_target_cannot_hold() {
    for (room, wanted) in [
        (json!({"type": 0, "grants": [{"allow": "1024"}]}), "`grants[0].allow` should be an integer"),
        (json!({"type": 0, "sort": 7}), "`sort` is none of the values"),
        (json!({"type": 0, "widgets": [{"type": 88}]}), "`widgets[0].type` names none of the variants"),
        (json!({"type": 0, "widgets": [{"type": 1}]}), "`widgets[0].label` is missing"),
    ] {
        assert_holds(&channel(room).convert::<ChangeChannelBody>().unwrap_err().to_string(), &[wanted]);
    }
    let failure = account(json!({"plan": "novel"})).convert::<PostAccountBody>().unwrap_err();
    assert_holds(&failure.to_string(), &["`plan` is none of the values"]);
}

#[tokio::test]
async fn a_record_with_empty_parts_converts_into_a_form() {
    let upstream = Upstream::ok().await;
    let server = api::server().base_url(&upstream.url).build().unwrap();
    let read = account(json!({"name": "a", "labels": {}, "settings": {"footer": null}}));
    server.call(api::PostAccount::new(read.convert().unwrap())).await.unwrap();
    assert_eq!(upstream.last().text(), "name=a&labels=");
}
