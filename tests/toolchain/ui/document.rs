mod broken {
    oas_mcp_runtime::include_openapi!("broken.yaml", allow = write);
}

mod missing {
    oas_mcp_runtime::include_openapi!("shop.yml");
}

mod no_tools {
    oas_mcp_runtime::include_openapi!("broken.yaml");
}

fn main() {
    // A failed expansion still has this, so that it adds no error of its own.
    let _ = broken::server();
}
