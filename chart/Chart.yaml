apiVersion: v2
name: oas-mcp
description: Serves an HTTP API as MCP tools, from its OpenAPI document
type: application
version: 0.2.0
appVersion: 0.2.0
# For the `sleep` action of the preStop hook.
kubeVersion: ">=1.30.0-0"
