apiVersion: v1
kind: Service
metadata:
  name: {{ include "oas-mcp.name" . }}
  labels: {{- include "oas-mcp.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "oas-mcp.labels" . | nindent 4 }}
  ports:
    - { name: mcp, port: {{ .Values.service.port }}, targetPort: mcp }
