mod api {
    oas_mcp_runtime::include_openapi!("shop.yaml", overlay = "rename.yaml");
}

fn main() {
    let _ = api::server().before(|mut get: api::GetItem, _| async move {
        get.item_id += 1;
        Ok(get)
    });
}
