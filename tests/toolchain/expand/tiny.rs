oas_mcp_runtime::include_openapi!("../tiny.yaml");
