{{- define "oas-mcp.name" -}}
{{- (contains .Chart.Name .Release.Name) | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "oas-mcp.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Each of these would otherwise show only as a pod that does not start, or as lost calls. */}}
{{- define "oas-mcp.check" -}}
{{- if and .document.url .document.inline }}{{ fail "give document.url or document.inline, not both" }}{{ end -}}
{{- if not (or .document.url .document.inline .policy) }}{{ fail "give document.url, document.inline or policy" }}{{ end -}}
{{- if not (or .oauth.issuer (hasKey .secretEnv "OAS_MCP_TOKEN") .allowUnauthenticated) -}}
{{ fail "callers must be checked: set oauth.issuer, secretEnv.OAS_MCP_TOKEN or allowUnauthenticated" }}
{{- end -}}
{{- if and (eq .transport "sse") (gt (int .replicas) 1) }}{{ fail "the sse transport needs replicas=1" }}{{ end -}}
{{- if and (has "--confirm" .extraArgs) (gt (int .replicas) 1) (not (hasKey .secretEnv "OAS_MCP_CONFIRM_KEY")) -}}
{{ fail "replicas that ask for confirmations must share secretEnv.OAS_MCP_CONFIRM_KEY" }}
{{- end -}}
{{- end -}}
