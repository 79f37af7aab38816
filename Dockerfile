# The oas-mcp command, with root certificates and no shell. docs/deployment.md says how to run it.
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package oas-mcp-cli

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/oas-mcp /usr/local/bin/oas-mcp
USER 65532:65532
ENV OAS_MCP_TRANSPORT=http OAS_MCP_BIND=0.0.0.0:8000
EXPOSE 8000
ENTRYPOINT ["/usr/local/bin/oas-mcp"]
