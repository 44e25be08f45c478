# Generated from src/api by "npm run generate".
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: historyrequests.berth.dev
spec:
  group: berth.dev
  scope: Namespaced
  names:
    kind: HistoryRequest
    plural: historyrequests
    singular: historyrequest
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Path
          type: string
          jsonPath: .spec.path
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: How the `berth` command reads the history without sending credentials to the operator. The command creates and deletes it, and the operator deletes it after 30 seconds at the latest.
          required:
            - spec
          properties:
            apiVersion:
              type: string
              description: The version of this schema.
            kind:
              type: string
              description: The kind of this object.
            metadata:
              type: object
            spec:
              type: object
              properties:
                path:
                  type: string
                  minLength: 1
                  maxLength: 300
                  description: "What to read: `health`, or a history route of the HTTP API, such as `watchers/gate/attempts`."
                  x-kubernetes-validations:
                    - rule: self.matches('^(health|(devcontainers|watchers)(/[a-z0-9][-.a-z0-9]*(/(transitions|attempts))?)?)$')
                      message: write health, or a history route such as devcontainers/NAME/transitions
                query:
                  description: The route's query string, without the question mark.
                  type: string
                  maxLength: 2048
                publicKey:
                  type: string
                  pattern: ^[-\w]{43}$
                  description: The X25519 public key that the response is encrypted to, in base64url.
              required:
                - path
                - publicKey
              description: One read of the history of this namespace.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: "a HistoryRequest cannot be changed: create another"
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that the operator responded to, or -1.
                response:
                  type: string
                  maxLength: 524288
                  description: The HTTP status and JSON body as `{status, body}`, in a compact JWE (ECDH-ES, A256GCM, DEF).
              description: The operator's response.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
