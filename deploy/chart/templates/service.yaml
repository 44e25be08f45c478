apiVersion: v1
kind: Service
{{ include "berth.ownMetadata" . }}
spec:
  selector:
    app.kubernetes.io/name: berth
  ports:
    - name: http
      port: 8080
      targetPort: http
    {{- if .Values.tlsSecretName }}
    - name: https
      port: 8443
      targetPort: https
    {{- end }}
