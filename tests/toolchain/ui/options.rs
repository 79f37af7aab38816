mod unknown {
    oas_mcp_runtime::include_openapi!("shop.yaml", alow = write, types = maybe);
}

mod unmatched {
    oas_mcp_runtime::include_openapi!("shop.yaml", include = ["getItem", "getItme"]);
}

mod pathless {
    oas_mcp_runtime::include_openapi!(allow = write);
}

fn main() {}
