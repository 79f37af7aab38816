apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "oas-mcp.name" . }}
  labels: {{- include "oas-mcp.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.maxUnavailable }}
  selector:
    matchLabels: {{- include "oas-mcp.labels" . | nindent 6 }}
