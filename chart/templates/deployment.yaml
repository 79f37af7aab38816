{{- include "oas-mcp.check" .Values }}
{{- $name := include "oas-mcp.name" . }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $document := .Values.document.url | default (empty .Values.document.inline | ternary "" "/config/document") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "oas-mcp.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if eq .Values.transport "sse" }}
  # Two pods at once would each get the other's sessions.
  strategy: { type: Recreate }
  {{- else }}
  strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  {{- end }}
  selector:
    matchLabels: {{- include "oas-mcp.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "oas-mcp.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ list .Values.document .Values.policy | toJson | sha256sum | quote }}
        {{- if .Values.metrics.enabled }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
        {{- end }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      # A Service's own variables could be taken for OAS_MCP_ options.
      enableServiceLinks: false
      imagePullSecrets: {{ .Values.image.pullSecrets | toJson }}
      # The server exits as soon as its calls have ended, so this can leave room for a policy's long timeout.
      terminationGracePeriodSeconds: {{ add (.Values.timeoutSeconds | default 600) 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "oas-mcp.labels" . | nindent 14 }}
      containers:
        - name: oas-mcp
          image: "{{ required "set image.repository" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args:
            - serve
            - {{ $document | default "/config/oas-mcp.toml" | quote }}
            {{- if and $document .Values.policy }}
            - --policy=/config/oas-mcp.toml
            {{- end }}
            - --transport={{ .Values.transport }}
            - --bind=0.0.0.0:8000
            - --log-format=json
            {{- range concat (list $name $service (print $service ".svc") (print $service ".svc.cluster.local")) .Values.publicHosts }}
            - {{ print "--public-host=" . | quote }}
            {{- end }}
            {{- range $flag, $value := dict "allow" .Values.allow "timeout" .Values.timeoutSeconds "base-url" .Values.baseUrl "oauth-issuer" .Values.oauth.issuer "oauth-audience" .Values.oauth.audience }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- if .Values.allowUnauthenticated }}
            - --allow-unauthenticated
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - --metrics-bind=0.0.0.0:9090
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - { name: OAS_MCP_CACHE_DIR, value: /cache }
            {{- range $variable, $secret := .Values.secretEnv }}
            - name: {{ $variable | quote }}
              valueFrom:
                secretKeyRef: { name: {{ $secret.name | quote }}, key: {{ $secret.key | quote }} }
            {{- end }}
          ports:
            - { name: mcp, containerPort: 8000 }
            {{- if .Values.metrics.enabled }}
            - { name: metrics, containerPort: 9090 }
            {{- end }}
          startupProbe: { httpGet: { path: /healthz, port: mcp }, periodSeconds: 1, failureThreshold: 90 }
          readinessProbe: { httpGet: { path: /healthz, port: mcp }, periodSeconds: 5 }
          livenessProbe: { httpGet: { path: /healthz, port: mcp }, periodSeconds: 10, timeoutSeconds: 5 }
          lifecycle:
            # The Service goes on sending requests for a moment after the pod is told to stop.
            preStop: { sleep: { seconds: 5 } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources: {{ .Values.resources | toJson }}
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: cache, mountPath: /cache }
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: cache, emptyDir: { sizeLimit: 300Mi } }
