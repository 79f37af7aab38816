image:
  # Where you pushed what the Dockerfile builds.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

document:
  # Give `url` or `inline` (--set-file document.inline=openapi.yaml), or neither if the policy names a URL or
  # declares its own tools.
  url: ""
  inline: ""
  # Change this to restart the pods when the document behind a URL has changed.
  revision: ""

# The text of a policy file (--set-file policy=oas-mcp.toml).
policy: ""
# read, write or destructive. Empty leaves it to the policy, or else at read.
allow: ""
baseUrl: ""
# http, or sse with one replica.
transport: http
# The time limit for a call. Empty leaves it to the policy, or else at 30.
timeoutSeconds: ""
extraArgs: []

# The names by which callers reach the server, besides the Service's and the OAuth audience's.
publicHosts: []
oauth:
  issuer: ""
  audience: ""
# Only if something in front of the Service checks callers.
allowUnauthenticated: false

# Variables from existing Secrets, such as: OAS_MCP_TOKEN: {name: mcp, key: token}
secretEnv: {}

metrics:
  enabled: true

replicas: 2
maxUnavailable: 1
service:
  type: ClusterIP
  port: 80
resources:
  requests: { cpu: 50m, memory: 128Mi }
  limits: { cpu: "1", memory: 512Mi }
podAnnotations: {}
