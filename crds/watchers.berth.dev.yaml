# Generated from src/api by "npm run generate".
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watchers.berth.dev
spec:
  group: berth.dev
  scope: Namespaced
  names:
    kind: Watcher
    plural: watchers
    singular: watcher
    categories:
      - berth
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Run
          type: integer
          jsonPath: .status.run
        - name: Attempts
          type: integer
          jsonPath: .status.attempts
        - name: Last
          type: string
          jsonPath: .status.lastAttempt.summary
        - name: Deadline
          type: string
          jsonPath: .status.deadline
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A bounded wait that verifies that something completed, and keeps every attempt.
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
                http:
                  type: object
                  properties:
                    url:
                      type: string
                      minLength: 1
                      maxLength: 2048
                      description: The URL. A Service of this namespace can be named by its name alone.
                      x-kubernetes-validations:
                        - rule: self.matches('^https?://[^/?#]+')
                          message: write a URL that starts with http:// or https://
                        - rule: "!self.matches('^https?://[^/?#]*@')"
                          message: "keep credentials out of the URL: use a header with valueFrom.secretKeyRef"
                    method:
                      description: The method; GET by default.
                      type: string
                      enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        - OPTIONS
                    headers:
                      description: Headers to send.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: The name of the header.
                            x-kubernetes-validations:
                              - rule: self.matches('^[-A-Za-z0-9_.]+$')
                                message: write a header name such as X-Api-Key
                          value:
                            description: Its value. It is kept in the history, so use valueFrom for secrets.
                            type: string
                            maxLength: 8192
                          valueFrom:
                            description: Where a secret value comes from.
                            type: object
                            properties:
                              secretKeyRef:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The name of the Secret.
                                    x-kubernetes-validations:
                                      - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                                        message: "write the name of an object in this namespace: lower-case letters, digits, - and ."
                                  key:
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                    description: The key in the Secret.
                                required:
                                  - name
                                  - key
                                description: A key of a Secret in this namespace. It is read again for each attempt.
                            required:
                              - secretKeyRef
                        required:
                          - name
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) == 1"
                            message: set exactly one of value, valueFrom
                        description: One header.
                    body:
                      description: The body to send.
                      type: string
                      maxLength: 65536
                    caBundle:
                      type: string
                      minLength: 1
                      maxLength: 65536
                      description: Certificates to trust instead of the public ones, as PEM or PEM's base64.
                    expectStatus:
                      description: The status codes that can count as met; any 2xx by default. Redirects are not followed.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        type: integer
                        minimum: 200
                        maximum: 599
                        description: A status code.
                  required:
                    - url
                  description: Send an HTTP request. Expressions see `status`, `headers`, `body` (parsed JSON) and `text`.
                tcp:
                  type: object
                  properties:
                    host:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: A Service, host name or address.
                    port:
                      type: integer
                      minimum: 1
                      maximum: 65535
                      description: The port.
                  required:
                    - host
                    - port
                  description: Open a TCP connection.
                exec:
                  type: object
                  properties:
                    devContainer:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: A DevContainer in this namespace.
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                          message: "write the name of an object in this namespace: lower-case letters, digits, - and ."
                    pod:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: A pod in this namespace.
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                          message: "write the name of an object in this namespace: lower-case letters, digits, - and ."
                    container:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The pod's container; its default one when unset.
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                          message: "write the name of an object in this namespace: lower-case letters, digits, - and ."
                    command:
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 16384
                        description: One word.
                      description: The program and its arguments. No shell interprets them.
                  required:
                    - command
                  x-kubernetes-validations:
                    - rule: "(has(self.devContainer) ? 1 : 0) + (has(self.pod) ? 1 : 0) == 1"
                      message: set exactly one of devContainer, pod
                    - rule: "!has(self.container) || has(self.pod)"
                      message: container goes with pod; leave it out for a devContainer
                  description: Run a command. Expressions see `exitCode`, `stdout` and `stderr`.
                resource:
                  type: object
                  properties:
                    apiVersion:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The API version, such as batch/v1.
                      x-kubernetes-validations:
                        - rule: self.matches('^([a-z0-9][-.a-z0-9]*/)?[a-z][a-z0-9]*$')
                          message: write an API version such as v1 or batch/v1
                    kind:
                      type: string
                      minLength: 1
                      maxLength: 63
                      description: The kind, such as Job. It must be namespaced.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the object, in this namespace.
                    selector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                          description: Labels that each object has.
                        matchExpressions:
                          maxItems: 32
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                minLength: 1
                                maxLength: 317
                                description: The label.
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                description: How the label is compared.
                              values:
                                description: For In and NotIn.
                                maxItems: 64
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                  description: One value.
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: give values for In and NotIn, and none for Exists and DoesNotExist
                            description: One requirement.
                          description: Requirements that each object meets.
                      description: Selects the objects by label, leaving out those being deleted. All must be ready, and there must be at least one.
                  required:
                    - apiVersion
                    - kind
                  x-kubernetes-validations:
                    - rule: "(has(self.name) ? 1 : 0) + (has(self.selector) ? 1 : 0) == 1"
                      message: set exactly one of name, selector
                    - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                      message: a Secret cannot be watched; watch the object that produces it
                  description: Watch Kubernetes objects. Expressions see `object` (with name) and `objects`.
                succeedWhen:
                  type: string
                  minLength: 1
                  maxLength: 4096
                  description: A CEL expression that must hold for an attempt to be met.
                failWhen:
                  type: string
                  minLength: 1
                  maxLength: 4096
                  description: A CEL expression that fails the run as soon as it holds. It wins over succeedWhen, and no attempt is met while it cannot be evaluated.
                observe:
                  type: object
                  additionalProperties:
                    type: string
                    minLength: 1
                    maxLength: 4096
                    description: A CEL expression.
                  description: Small values to keep with each attempt, by name.
                  maxProperties: 16
                wait:
                  type: object
                  properties:
                    timeout:
                      type: string
                      maxLength: 32
                      description: How long a run may take; 10m by default, 365d at most.
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$') && self.matches('[1-9]')
                          message: write a duration above zero, such as 500ms, 90s, 1h30m or 7d
                    interval:
                      type: string
                      maxLength: 32
                      description: The time from the start of one attempt to the start of the next; 2s by default, 50ms at least.
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$') && self.matches('[1-9]')
                          message: write a duration above zero, such as 500ms, 90s, 1h30m or 7d
                    maxInterval:
                      type: string
                      maxLength: 32
                      description: When set, the interval doubles after each attempt that was not met, up to this.
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$') && self.matches('[1-9]')
                          message: write a duration above zero, such as 500ms, 90s, 1h30m or 7d
                    maxAttempts:
                      type: integer
                      minimum: 1
                      maximum: 1000000000
                      description: How many scheduled attempts a run may make; no limit by default.
                    attemptTimeout:
                      type: string
                      maxLength: 32
                      description: How long one attempt may take; 10s by default.
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$') && self.matches('[1-9]')
                          message: write a duration above zero, such as 500ms, 90s, 1h30m or 7d
                    successThreshold:
                      type: integer
                      minimum: 1
                      maximum: 1000
                      description: How many scheduled attempts in a row must be met; 1 by default.
                  description: How long and how often to try. Unset fields come from the namespace's ProjectConfig.
                evidence:
                  type: object
                  properties:
                    runId:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Your own name for the work that is waited for. The history can be searched by it.
                    artifacts:
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: The name of the artifact.
                          uri:
                            type: string
                            minLength: 1
                            maxLength: 2048
                            description: The address of the artifact.
                          sha256:
                            type: string
                            minLength: 1
                            maxLength: 64
                            description: Its SHA-256 digest.
                            x-kubernetes-validations:
                              - rule: self.matches('^[0-9a-fA-F]{64}$')
                                message: write the 64 hexadecimal digits
                        required:
                          - name
                          - uri
                        description: A link to an artifact of the work that this run verifies.
                      description: Links to keep with the run.
                    excerpt:
                      type: boolean
                      description: Whether each attempt keeps a short, redacted excerpt of the answer.
                  description: What to keep with the run. Editing this alone does not start a new run.
              x-kubernetes-validations:
                - rule: "(has(self.http) ? 1 : 0) + (has(self.tcp) ? 1 : 0) + (has(self.exec) ? 1 : 0) + (has(self.resource) ? 1 : 0) == 1"
                  message: set exactly one of http, tcp, exec, resource
              description: What to verify. An edit starts the next run.
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation of the spec that this status describes; -1 before the first.
                reason:
                  description: Why it is in this phase, as one word.
                  type: string
                message:
                  description: Why it is in this phase, for a person.
                  type: string
                conditions:
                  description: Ready, Reconciling and Stalled; Recorded is False while history waits for the database.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word.
                      message:
                        type: string
                        description: Why, for a person.
                      observedGeneration:
                        type: integer
                        description: The generation of the spec that it describes.
                      lastTransitionTime:
                        type: string
                        description: When `status` last changed.
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    description: One condition.
                phase:
                  type: string
                  enum:
                    - pending
                    - waiting
                    - succeeded
                    - failed
                    - timedOut
                    - cancelled
                  description: Where the run is. Any phase after waiting is its final verdict.
                run:
                  type: integer
                  description: The number of this run, from 1.
                attempts:
                  type: integer
                  description: How many attempts this run has started.
                extraAttempts:
                  description: "With `maxAttempts`: how many attempts do not count against it, because a change of the target caused them."
                  type: integer
                startedAt:
                  type: string
                  description: When this run started.
                  format: date-time
                deadline:
                  type: string
                  description: When this run times out.
                  format: date-time
                finishedAt:
                  type: string
                  description: When this run got its verdict.
                  format: date-time
                decidedBy:
                  description: The number of the attempt that decided the verdict, if one did.
                  type: integer
                policy:
                  type: object
                  properties:
                    timeout:
                      type: object
                      properties:
                        value:
                          type: string
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: How long the run may take.
                    interval:
                      type: object
                      properties:
                        value:
                          type: string
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: The time between attempts.
                    maxInterval:
                      type: object
                      properties:
                        value:
                          type: string
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: The longest time between attempts.
                    maxAttempts:
                      type: object
                      properties:
                        value:
                          type: integer
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: How many attempts the run may make.
                    attemptTimeout:
                      type: object
                      properties:
                        value:
                          type: string
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: How long one attempt may take.
                    successThreshold:
                      type: object
                      properties:
                        value:
                          type: integer
                          description: The value that applies.
                        source:
                          type: string
                          enum:
                            - spec
                            - project
                            - operator
                          description: Where the value comes from.
                      required:
                        - value
                        - source
                      description: How many attempts in a row must be met.
                  required:
                    - timeout
                    - interval
                    - attemptTimeout
                    - successThreshold
                  description: The wait settings of this run, frozen when it started.
                specHash:
                  type: string
                  description: Identifies the spec of this run, leaving out `evidence`.
                observedRerun:
                  description: The last value of the annotation berth.dev/rerun that was acted on.
                  type: string
                lastAttempt:
                  type: object
                  properties:
                    number:
                      type: integer
                      description: Its number in the run, from 1.
                    outcome:
                      type: string
                      enum:
                        - met
                        - notYet
                        - failed
                        - error
                        - abandoned
                      description: The outcome of the attempt.
                    at:
                      type: string
                      description: When it finished.
                      format: date-time
                    summary:
                      type: string
                      description: The outcome, for a person.
                    observed:
                      type: object
                      properties: {}
                      description: The values that `observe` asked for.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                    - number
                    - outcome
                    - at
                    - summary
                  description: The latest finished attempt. While the run waits, the history may be ahead of this.
                history:
                  description: The path in the operator's HTTP API that lists this run's attempts.
                  type: string
                unrecordedRuns:
                  description: Earlier runs that wait for the database, oldest first. A new leader records them from here.
                  type: array
                  items:
                    type: object
                    properties:
                      phase:
                        type: string
                        enum:
                          - pending
                          - waiting
                          - succeeded
                          - failed
                          - timedOut
                          - cancelled
                        description: Where the run is. Any phase after waiting is its final verdict.
                      run:
                        type: integer
                        description: The number of this run, from 1.
                      attempts:
                        type: integer
                        description: How many attempts this run has started.
                      extraAttempts:
                        description: "With `maxAttempts`: how many attempts do not count against it, because a change of the target caused them."
                        type: integer
                      startedAt:
                        type: string
                        description: When this run started.
                        format: date-time
                      deadline:
                        type: string
                        description: When this run times out.
                        format: date-time
                      finishedAt:
                        type: string
                        description: When this run got its verdict.
                        format: date-time
                      decidedBy:
                        description: The number of the attempt that decided the verdict, if one did.
                        type: integer
                      policy:
                        type: object
                        properties: {}
                        description: Its wait settings, in the form of `status.policy`.
                        x-kubernetes-preserve-unknown-fields: true
                      specHash:
                        type: string
                        description: Identifies the spec of this run, leaving out `evidence`.
                      observedRerun:
                        description: The last value of the annotation berth.dev/rerun that was acted on.
                        type: string
                      reason:
                        type: string
                        description: The reason of its verdict.
                      message:
                        type: string
                        description: The message of its verdict.
                      retiredAt:
                        type: string
                        description: When the next run began.
                        format: date-time
                      spec:
                        type: object
                        properties: {}
                        description: Its spec, if that is no larger than 4 KiB.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - phase
                      - run
                      - attempts
                      - startedAt
                      - deadline
                      - policy
                      - specHash
                      - reason
                      - message
                      - retiredAt
                    description: One run.
              required:
                - observedGeneration
              description: The current run.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
