apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "oas-mcp.name" . }}
  labels: {{- include "oas-mcp.labels" . | nindent 4 }}
data:
  document: {{ .Values.document.inline | toJson }}
  oas-mcp.toml: {{ .Values.policy | toJson }}
