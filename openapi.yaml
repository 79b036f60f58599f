openapi: 3.1.0
info:
  title: Baton
  version: 0.2.0
  description: A team of AI agents behind the OpenAI chat API.
components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
  schemas:
    Attempt:
      type: object
      properties:
        id:
          type: string
        number:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: From 1, within its round
        run:
          type: string
          description: As in its events
        agent:
          type: string
        model:
          description: If `attempts` named one
          type: string
        rank:
          anyOf:
            - type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            - type: "null"
          description: From 1. Null until the round is ranked
        reasons:
          type: array
          items:
            type: string
        error:
          type: object
          properties:
            code:
              type: string
            message:
              type: string
          required:
            - code
            - message
          additionalProperties: false
        same_as:
          description: The number of an earlier attempt that made the same change
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        check:
          description: The workspace's `check` on its files
          type: string
          enum:
            - passed
            - failed
            - unknown
        evidence:
          $ref: "#/components/schemas/Evidence"
        tests:
          type: array
          items:
            type: object
            properties:
              of:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
                description: The number of the attempt whose tests these are
              result:
                type: string
                enum:
                  - passed
                  - failed
                  - unfit
                  - unknown
              names:
                description: "For `unfit`: what the tests use that only their author's code has"
                type: array
                items:
                  type: string
              output:
                description: Of a run that failed
                type: string
            required:
              - of
              - result
            additionalProperties: false
          description: The other attempts' new tests, run on its code
        status:
          type: string
          enum:
            - working
            - finished
            - failed
        chosen:
          type: boolean
          description: Whether the session goes on as this one
        report:
          description: Its own account, which no ranking reads
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
                  additionalProperties: false
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
              - hunks
            additionalProperties: false
        cost_usd:
          type:
            - number
            - "null"
        total_tokens:
          type: number
        llm_calls:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required:
        - id
        - number
        - run
        - agent
        - rank
        - reasons
        - tests
        - status
        - chosen
        - report
        - diff
        - files
        - cost_usd
        - total_tokens
        - llm_calls
      additionalProperties: false
    AttemptInput:
      type: object
      properties:
        id:
          type: string
        number:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: From 1, within its round
        run:
          type: string
          description: As in its events
        agent:
          type: string
        model:
          description: If `attempts` named one
          type: string
        rank:
          anyOf:
            - type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            - type: "null"
          description: From 1. Null until the round is ranked
        reasons:
          type: array
          items:
            type: string
        error:
          type: object
          properties:
            code:
              type: string
            message:
              type: string
          required:
            - code
            - message
        same_as:
          description: The number of an earlier attempt that made the same change
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        check:
          description: The workspace's `check` on its files
          type: string
          enum:
            - passed
            - failed
            - unknown
        evidence:
          $ref: "#/components/schemas/EvidenceInput"
        tests:
          type: array
          items:
            type: object
            properties:
              of:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
                description: The number of the attempt whose tests these are
              result:
                type: string
                enum:
                  - passed
                  - failed
                  - unfit
                  - unknown
              names:
                description: "For `unfit`: what the tests use that only their author's code has"
                type: array
                items:
                  type: string
              output:
                description: Of a run that failed
                type: string
            required:
              - of
              - result
          description: The other attempts' new tests, run on its code
        status:
          type: string
          enum:
            - working
            - finished
            - failed
        chosen:
          type: boolean
          description: Whether the session goes on as this one
        report:
          description: Its own account, which no ranking reads
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
        cost_usd:
          type:
            - number
            - "null"
        total_tokens:
          type: number
        llm_calls:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required:
        - id
        - number
        - run
        - agent
        - rank
        - reasons
        - tests
        - status
        - chosen
        - report
        - diff
        - files
        - cost_usd
        - total_tokens
        - llm_calls
    ChangesSinceReview:
      type: object
      properties:
        review_id:
          description: The last review that was closed. If null, there is none, and no diff
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
                  additionalProperties: false
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
              - hunks
            additionalProperties: false
        warnings:
          type: array
          items:
            type: string
      required:
        - review_id
        - diff
        - files
        - warnings
      additionalProperties: false
    ChangesSinceReviewInput:
      type: object
      properties:
        review_id:
          description: The last review that was closed. If null, there is none, and no diff
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
        warnings:
          type: array
          items:
            type: string
      required:
        - review_id
        - diff
        - files
        - warnings
    Error:
      type: object
      properties:
        error:
          type: object
          properties:
            message:
              type: string
            type:
              type: string
            code:
              type: string
            param:
              type:
                - string
                - "null"
          required:
            - message
            - type
            - code
            - param
          additionalProperties: {}
      required:
        - error
      additionalProperties: {}
    ErrorInput:
      type: object
      properties:
        error:
          type: object
          properties:
            message:
              type: string
            type:
              type: string
            code:
              type: string
            param:
              type:
                - string
                - "null"
          required:
            - message
            - type
            - code
            - param
          additionalProperties: {}
      required:
        - error
      additionalProperties: {}
    Event:
      type: object
      properties:
        type:
          type: string
        seq:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        step:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        agent:
          type: string
        label:
          description: Tells apart several runs of one agent, such as `attempt 2`
          type: string
        partial:
          type: boolean
          const: true
      required:
        - type
        - step
      additionalProperties: {}
    EventInput:
      type: object
      properties:
        type:
          type: string
        seq:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        step:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        agent:
          type: string
        label:
          description: Tells apart several runs of one agent, such as `attempt 2`
          type: string
        partial:
          type: boolean
          const: true
      required:
        - type
        - step
      additionalProperties: {}
    Evidence:
      type: object
      properties:
        check_on_base:
          type: string
          enum:
            - passed
            - failed
            - unknown
          description: The check, before the change
        new_tests:
          type: string
          enum:
            - fail_without_change
            - pass_without_change
            - none
            - unknown
          description: The check, on the base with only the change's test files
        old_tests:
          type: string
          enum:
            - pass_with_change
            - fail_with_change
            - untouched
            - unknown
          description: The check, on the change with the base's test files put back
        old_check:
          type: string
          enum:
            - pass_with_change
            - fail_with_change
            - untouched
            - unknown
          description: The same, with the check's own scripts and configuration put back too
        summary:
          type: string
          description: What it all shows, in a sentence
        why:
          type: object
          propertyNames:
            type: string
            enum:
              - check_on_base
              - new_tests
              - old_tests
              - old_check
          additionalProperties:
            type: string
          description: The reason for each `unknown`
        runs:
          type: array
          items:
            type: object
            properties:
              tree:
                type: string
                description: The git tree of the files that it ran on
              command:
                type: string
              exit_code:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              output:
                type: string
                description: Both ends of it
              for:
                type: string
                enum:
                  - check_on_base
                  - new_tests
                  - old_tests
                  - old_check
            required:
              - tree
              - command
              - exit_code
              - output
              - for
            additionalProperties: false
      required:
        - check_on_base
        - new_tests
        - old_tests
        - old_check
        - summary
        - why
        - runs
      additionalProperties: false
    EvidenceInput:
      type: object
      properties:
        check_on_base:
          type: string
          enum:
            - passed
            - failed
            - unknown
          description: The check, before the change
        new_tests:
          type: string
          enum:
            - fail_without_change
            - pass_without_change
            - none
            - unknown
          description: The check, on the base with only the change's test files
        old_tests:
          type: string
          enum:
            - pass_with_change
            - fail_with_change
            - untouched
            - unknown
          description: The check, on the change with the base's test files put back
        old_check:
          type: string
          enum:
            - pass_with_change
            - fail_with_change
            - untouched
            - unknown
          description: The same, with the check's own scripts and configuration put back too
        summary:
          type: string
          description: What it all shows, in a sentence
        why:
          type: object
          propertyNames:
            type: string
            enum:
              - check_on_base
              - new_tests
              - old_tests
              - old_check
          additionalProperties:
            type: string
          description: The reason for each `unknown`
        runs:
          type: array
          items:
            type: object
            properties:
              tree:
                type: string
                description: The git tree of the files that it ran on
              command:
                type: string
              exit_code:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              output:
                type: string
                description: Both ends of it
              for:
                type: string
                enum:
                  - check_on_base
                  - new_tests
                  - old_tests
                  - old_check
            required:
              - tree
              - command
              - exit_code
              - output
              - for
      required:
        - check_on_base
        - new_tests
        - old_tests
        - old_check
        - summary
        - why
        - runs
    PullRequest:
      type: object
      properties:
        url:
          type: string
        number:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required:
        - url
        - number
      additionalProperties: false
    PullRequestInput:
      type: object
      properties:
        url:
          type: string
        number:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required:
        - url
        - number
    Request:
      oneOf:
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              enum:
                - question
                - plan
                - checkpoint
                - escalation
          required:
            - id
            - prompt
            - kind
          additionalProperties: false
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: permission
            tool_name:
              type: string
            args:
              type: object
              propertyNames:
                type: string
              additionalProperties: {}
            scope:
              description: 'What `remember: "session"` allows from then on. If absent,
                nothing'
              type: string
            hosts:
              description: The hosts that the call needs. An answer grants those that it
                repeats
              type: array
              items:
                type: string
          required:
            - id
            - prompt
            - kind
            - tool_name
            - args
          additionalProperties: false
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: tool_call
              description: Of a function that the client offered. Its output is the answer's
                `text`
            call_id:
              type: string
              description: The same in a fork
            tool_name:
              type: string
            args:
              type: object
              propertyNames:
                type: string
              additionalProperties: {}
          required:
            - id
            - prompt
            - kind
            - call_id
            - tool_name
            - args
          additionalProperties: false
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: budget
            extension:
              type: object
              properties:
                max_steps:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_llm_calls:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_tokens:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_cost_usd:
                  type: number
                  exclusiveMinimum: 0
                max_time_minutes:
                  type: number
                  exclusiveMinimum: 0
              additionalProperties: false
          required:
            - id
            - prompt
            - kind
            - extension
          additionalProperties: false
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: review
            message:
              type: string
            checks:
              type: array
              items:
                type: object
                properties:
                  command:
                    type: string
                  exit_code:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                required:
                  - command
                  - exit_code
                additionalProperties: false
            check:
              type: object
              properties:
                command:
                  type: string
                exit_code:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
              required:
                - command
                - exit_code
              additionalProperties: false
            verified:
              type: boolean
            evidence:
              $ref: "#/components/schemas/Evidence"
            findings:
              type: array
              items:
                type: object
                properties:
                  by:
                    type: string
                    description: The step that found it
                  where:
                    type: string
                  problem:
                    type: string
                  fix:
                    type: string
                  outdated:
                    description: The files have changed since, and nobody has checked it again
                    type: boolean
                    const: true
                required:
                  - by
                  - where
                  - problem
                  - fix
                additionalProperties: false
          required:
            - id
            - prompt
            - kind
            - message
            - checks
            - verified
          additionalProperties: false
    RequestInput:
      oneOf:
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              enum:
                - question
                - plan
                - checkpoint
                - escalation
          required:
            - id
            - prompt
            - kind
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: permission
            tool_name:
              type: string
            args:
              type: object
              propertyNames:
                type: string
              additionalProperties: {}
            scope:
              description: 'What `remember: "session"` allows from then on. If absent,
                nothing'
              type: string
            hosts:
              description: The hosts that the call needs. An answer grants those that it
                repeats
              type: array
              items:
                type: string
          required:
            - id
            - prompt
            - kind
            - tool_name
            - args
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: tool_call
              description: Of a function that the client offered. Its output is the answer's
                `text`
            call_id:
              type: string
              description: The same in a fork
            tool_name:
              type: string
            args:
              type: object
              propertyNames:
                type: string
              additionalProperties: {}
          required:
            - id
            - prompt
            - kind
            - call_id
            - tool_name
            - args
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: budget
            extension:
              type: object
              properties:
                max_steps:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_llm_calls:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_tokens:
                  type: integer
                  exclusiveMinimum: 0
                  maximum: 9007199254740991
                max_cost_usd:
                  type: number
                  exclusiveMinimum: 0
                max_time_minutes:
                  type: number
                  exclusiveMinimum: 0
              additionalProperties: false
          required:
            - id
            - prompt
            - kind
            - extension
        - type: object
          properties:
            id:
              type: string
            prompt:
              type: string
            expires_at:
              description: When it counts as rejected, if nobody has answered
              type: string
              format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
            agent:
              description: The child that is asking, if it is not the session's own program
              type: string
            kind:
              type: string
              const: review
            message:
              type: string
            checks:
              type: array
              items:
                type: object
                properties:
                  command:
                    type: string
                  exit_code:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                required:
                  - command
                  - exit_code
            check:
              type: object
              properties:
                command:
                  type: string
                exit_code:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
              required:
                - command
                - exit_code
            verified:
              type: boolean
            evidence:
              $ref: "#/components/schemas/EvidenceInput"
            findings:
              type: array
              items:
                type: object
                properties:
                  by:
                    type: string
                    description: The step that found it
                  where:
                    type: string
                  problem:
                    type: string
                  fix:
                    type: string
                  outdated:
                    description: The files have changed since, and nobody has checked it again
                    type: boolean
                    const: true
                required:
                  - by
                  - where
                  - problem
                  - fix
          required:
            - id
            - prompt
            - kind
            - message
            - checks
            - verified
    Response:
      type: object
      properties:
        model:
          type: string
        previous_response_id:
          type:
            - string
            - "null"
        store:
          type: boolean
        background:
          type: boolean
        text:
          type: object
          properties:
            format:
              type: object
              properties:
                type:
                  type: string
              required:
                - type
              additionalProperties: {}
          required:
            - format
          additionalProperties: false
        id:
          type: string
        object:
          type: string
          const: response
        status:
          type: string
          enum:
            - queued
            - in_progress
            - completed
            - incomplete
            - failed
            - cancelled
        output:
          type: array
          items:
            type: object
            properties:
              id:
                type: string
              type:
                type: string
                enum:
                  - reasoning
                  - message
                  - function_call
            required:
              - id
              - type
            additionalProperties: {}
        session_id:
          type: string
        session:
          description: As it was when the response ended
          $ref: "#/components/schemas/Session"
      required:
        - model
        - previous_response_id
        - store
        - background
        - text
        - id
        - object
        - status
        - output
      additionalProperties: {}
      description: Has every field of the Open Responses specification
    ResponseInput:
      type: object
      properties:
        model:
          type: string
        previous_response_id:
          type:
            - string
            - "null"
        store:
          type: boolean
        background:
          type: boolean
        text:
          type: object
          properties:
            format:
              type: object
              properties:
                type:
                  type: string
              required:
                - type
              additionalProperties: {}
          required:
            - format
        id:
          type: string
        object:
          type: string
          const: response
        status:
          type: string
          enum:
            - queued
            - in_progress
            - completed
            - incomplete
            - failed
            - cancelled
        output:
          type: array
          items:
            type: object
            properties:
              id:
                type: string
              type:
                type: string
                enum:
                  - reasoning
                  - message
                  - function_call
            required:
              - id
              - type
            additionalProperties: {}
        session_id:
          type: string
        session:
          description: As it was when the response ended
          $ref: "#/components/schemas/SessionInput"
      required:
        - model
        - previous_response_id
        - store
        - background
        - text
        - id
        - object
        - status
        - output
      additionalProperties: {}
      description: Has every field of the Open Responses specification
    Review:
      type: object
      properties:
        id:
          type:
            - string
            - "null"
        status:
          type: string
          enum:
            - pending
            - draft
          description: A draft is the changes so far; nobody has asked for its review
        message:
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
                  additionalProperties: false
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
              - hunks
            additionalProperties: false
        flags:
          default: []
          description: Changes that weaken the check, or may leak a secret
          type: array
          items:
            type: object
            properties:
              kind:
                type: string
                enum:
                  - check_changed
                  - ci_changed
                  - test_skipped
                  - secret
              path:
                type: string
              line:
                description: In the new version of the file
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              message:
                type: string
                description: Also among the `warnings`
            required:
              - kind
              - path
              - message
            additionalProperties: false
        first_tests:
          description: It adds test files to a base that has none
          type: boolean
          const: true
        ignored:
          type: array
          items:
            type: string
          description: Paths in the checkout that git ignores
        warnings:
          type: array
          items:
            type: string
        included_user_diff:
          type: string
          description: Your own uncommitted changes that approving would commit too
        conflicted:
          description: The files in which conflict markers are left, if any
          type: array
          items:
            type: string
        branch:
          description: Where a plain approval would commit; null on a detached HEAD
          type:
            - string
            - "null"
        checks:
          type: array
          items:
            type: object
            properties:
              command:
                type: string
              exit_code:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
            required:
              - command
              - exit_code
            additionalProperties: false
          description: The commands that ran since the last edit
        check:
          description: The workspace's `check`, if it ran on exactly this tree
          type: object
          properties:
            command:
              type: string
            exit_code:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          required:
            - command
            - exit_code
          additionalProperties: false
        verified:
          type: boolean
          description: Whether the workspace's `check` passed on exactly this tree
        evidence:
          description: What the check's passing is worth, where there is a `check`
          $ref: "#/components/schemas/Evidence"
        findings:
          description: What a card's reviewers found, and nobody has fixed
          type: array
          items:
            type: object
            properties:
              by:
                type: string
                description: The step that found it
              where:
                type: string
              problem:
                type: string
              fix:
                type: string
              outdated:
                description: The files have changed since, and nobody has checked it again
                type: boolean
                const: true
            required:
              - by
              - where
              - problem
              - fix
            additionalProperties: false
        remote:
          description: Present where an approval can `push`
          type: object
          properties:
            by_url:
              type: boolean
              description: There is no working tree, so a commit that is not pushed stays in
                the session
            pull_request:
              type: boolean
              description: Whether an approval can open one
            unasked:
              type: string
              enum:
                - commit
                - push
                - pull_request
              description: How far an approval goes that asks for neither
          required:
            - by_url
            - pull_request
            - unasked
          additionalProperties: false
      required:
        - id
        - status
        - message
        - diff
        - files
        - flags
        - ignored
        - warnings
        - included_user_diff
        - checks
        - verified
      additionalProperties: false
    ReviewInput:
      type: object
      properties:
        id:
          type:
            - string
            - "null"
        status:
          type: string
          enum:
            - pending
            - draft
          description: A draft is the changes so far; nobody has asked for its review
        message:
          type:
            - string
            - "null"
        diff:
          type: string
        files:
          type: array
          items:
            type: object
            properties:
              path:
                type: string
              status:
                type: string
                enum:
                  - added
                  - modified
                  - deleted
                  - renamed
              old_path:
                type: string
              additions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              deletions:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              binary:
                type: boolean
              warning:
                type: string
              withheld:
                description: Committed only if named in `paths`
                type: boolean
                const: true
              hunks:
                default: []
                description: All of its `@@` sections in `diff`, in order; or none, and then
                  only `paths` can choose it
                type: array
                items:
                  type: object
                  properties:
                    id:
                      type: string
                      description: For an approval's `hunks`. It changes whenever either version of
                        the file does
                    header:
                      type: string
                      description: Its `@@` line
                    old_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    old_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_start:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    new_lines:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  required:
                    - id
                    - header
                    - old_start
                    - old_lines
                    - new_start
                    - new_lines
              test:
                description: A test file, by either of its names
                type: boolean
                const: true
              old_test:
                description: Renamed from a test file to a name that is none
                type: boolean
                const: true
            required:
              - path
              - status
              - additions
              - deletions
              - binary
        flags:
          default: []
          description: Changes that weaken the check, or may leak a secret
          type: array
          items:
            type: object
            properties:
              kind:
                type: string
                enum:
                  - check_changed
                  - ci_changed
                  - test_skipped
                  - secret
              path:
                type: string
              line:
                description: In the new version of the file
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              message:
                type: string
                description: Also among the `warnings`
            required:
              - kind
              - path
              - message
        first_tests:
          description: It adds test files to a base that has none
          type: boolean
          const: true
        ignored:
          type: array
          items:
            type: string
          description: Paths in the checkout that git ignores
        warnings:
          type: array
          items:
            type: string
        included_user_diff:
          type: string
          description: Your own uncommitted changes that approving would commit too
        conflicted:
          description: The files in which conflict markers are left, if any
          type: array
          items:
            type: string
        branch:
          description: Where a plain approval would commit; null on a detached HEAD
          type:
            - string
            - "null"
        checks:
          type: array
          items:
            type: object
            properties:
              command:
                type: string
              exit_code:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
            required:
              - command
              - exit_code
          description: The commands that ran since the last edit
        check:
          description: The workspace's `check`, if it ran on exactly this tree
          type: object
          properties:
            command:
              type: string
            exit_code:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          required:
            - command
            - exit_code
        verified:
          type: boolean
          description: Whether the workspace's `check` passed on exactly this tree
        evidence:
          description: What the check's passing is worth, where there is a `check`
          $ref: "#/components/schemas/EvidenceInput"
        findings:
          description: What a card's reviewers found, and nobody has fixed
          type: array
          items:
            type: object
            properties:
              by:
                type: string
                description: The step that found it
              where:
                type: string
              problem:
                type: string
              fix:
                type: string
              outdated:
                description: The files have changed since, and nobody has checked it again
                type: boolean
                const: true
            required:
              - by
              - where
              - problem
              - fix
        remote:
          description: Present where an approval can `push`
          type: object
          properties:
            by_url:
              type: boolean
              description: There is no working tree, so a commit that is not pushed stays in
                the session
            pull_request:
              type: boolean
              description: Whether an approval can open one
            unasked:
              type: string
              enum:
                - commit
                - push
                - pull_request
              description: How far an approval goes that asks for neither
          required:
            - by_url
            - pull_request
            - unasked
      required:
        - id
        - status
        - message
        - diff
        - files
        - ignored
        - warnings
        - included_user_diff
        - checks
        - verified
    Session:
      type: object
      properties:
        id:
          type: string
          description: For an admin, `ID~OWNER` where the id alone means another key's
            session
        object:
          type: string
          const: session
        owner:
          description: The name of the key that it belongs to
          type: string
        model:
          type: string
        title:
          type: string
        workspace:
          type: string
        metadata:
          description: As its requests have given it
          type: object
          propertyNames:
            type: string
          additionalProperties:
            type: string
        user:
          description: "Of the assistant: whose tasks these are. Empty if the request
            named nobody"
          type: string
        inputs:
          description: "Of a card: its inputs, each cut to one line"
          type: object
          propertyNames:
            type: string
          additionalProperties:
            type: string
        forked_from:
          description: "Of a fork: where it branched off"
          type: object
          properties:
            id:
              type: string
            step:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          required:
            - id
            - step
          additionalProperties: false
        awaited_signals:
          description: The signals that its card waits for, if any
          type: array
          items:
            type: string
        pull_request:
          description: Its own, while that is open
          $ref: "#/components/schemas/PullRequest"
        status:
          type: string
          enum:
            - ready
            - running
            - needs_clarification
            - needs_approval
            - needs_review
            - needs_tool_output
            - waiting
            - completed
            - failed
            - cancelled
        interrupted:
          description: Its server died while working on it, and it has not gone on since
          type: boolean
          const: true
        step:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: Completed steps
        background:
          type: boolean
        pending:
          anyOf:
            - $ref: "#/components/schemas/Request"
            - type: "null"
          description: The oldest open request
        requests:
          type: array
          items:
            $ref: "#/components/schemas/Request"
        unread:
          description: Messages that wait for the step under way to end, clipped
          type: array
          items:
            type: string
        usage:
          type: object
          properties:
            steps:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            llm_calls:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            prompt_tokens:
              type: number
            completion_tokens:
              type: number
            total_tokens:
              type: number
            cached_tokens:
              type: number
              description: Prompt tokens that were read from the provider's cache
            cache_write_tokens:
              type: number
              description: Prompt tokens that were written to it, where that is reported
            cost_usd:
              description: Null until a model with a price has been called
              type:
                - number
                - "null"
            unpriced_calls:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
              description: Calls to models without a price, which cost_usd and its limit leave
                out
            time_minutes:
              type: number
              description: Running time; waiting for a human does not count
            estimated:
              type: boolean
              description: Whether some of the tokens were counted by Baton, not by the
                provider
          required:
            - steps
            - llm_calls
            - prompt_tokens
            - completion_tokens
            - total_tokens
            - cached_tokens
            - cache_write_tokens
            - cost_usd
            - unpriced_calls
            - time_minutes
            - estimated
          additionalProperties: false
        budget:
          type: object
          properties:
            max_steps:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_llm_calls:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_tokens:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_cost_usd:
              type: number
              exclusiveMinimum: 0
            max_time_minutes:
              type: number
              exclusiveMinimum: 0
          additionalProperties: false
        last_error:
          anyOf:
            - type: object
              properties:
                code:
                  type: string
                message:
                  type: string
              required:
                - code
                - message
              additionalProperties: false
            - type: "null"
        result: {}
        created_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
      required:
        - id
        - object
        - model
        - title
        - workspace
        - status
        - step
        - background
        - pending
        - requests
        - usage
        - budget
        - last_error
        - result
        - created_at
      additionalProperties: false
    SessionInput:
      type: object
      properties:
        id:
          type: string
          description: For an admin, `ID~OWNER` where the id alone means another key's
            session
        object:
          type: string
          const: session
        owner:
          description: The name of the key that it belongs to
          type: string
        model:
          type: string
        title:
          type: string
        workspace:
          type: string
        metadata:
          description: As its requests have given it
          type: object
          propertyNames:
            type: string
          additionalProperties:
            type: string
        user:
          description: "Of the assistant: whose tasks these are. Empty if the request
            named nobody"
          type: string
        inputs:
          description: "Of a card: its inputs, each cut to one line"
          type: object
          propertyNames:
            type: string
          additionalProperties:
            type: string
        forked_from:
          description: "Of a fork: where it branched off"
          type: object
          properties:
            id:
              type: string
            step:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          required:
            - id
            - step
        awaited_signals:
          description: The signals that its card waits for, if any
          type: array
          items:
            type: string
        pull_request:
          description: Its own, while that is open
          $ref: "#/components/schemas/PullRequestInput"
        status:
          type: string
          enum:
            - ready
            - running
            - needs_clarification
            - needs_approval
            - needs_review
            - needs_tool_output
            - waiting
            - completed
            - failed
            - cancelled
        interrupted:
          description: Its server died while working on it, and it has not gone on since
          type: boolean
          const: true
        step:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: Completed steps
        background:
          type: boolean
        pending:
          anyOf:
            - $ref: "#/components/schemas/RequestInput"
            - type: "null"
          description: The oldest open request
        requests:
          type: array
          items:
            $ref: "#/components/schemas/RequestInput"
        unread:
          description: Messages that wait for the step under way to end, clipped
          type: array
          items:
            type: string
        usage:
          type: object
          properties:
            steps:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            llm_calls:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            prompt_tokens:
              type: number
            completion_tokens:
              type: number
            total_tokens:
              type: number
            cached_tokens:
              type: number
              description: Prompt tokens that were read from the provider's cache
            cache_write_tokens:
              type: number
              description: Prompt tokens that were written to it, where that is reported
            cost_usd:
              description: Null until a model with a price has been called
              type:
                - number
                - "null"
            unpriced_calls:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
              description: Calls to models without a price, which cost_usd and its limit leave
                out
            time_minutes:
              type: number
              description: Running time; waiting for a human does not count
            estimated:
              type: boolean
              description: Whether some of the tokens were counted by Baton, not by the
                provider
          required:
            - steps
            - llm_calls
            - prompt_tokens
            - completion_tokens
            - total_tokens
            - cached_tokens
            - cache_write_tokens
            - cost_usd
            - unpriced_calls
            - time_minutes
            - estimated
        budget:
          type: object
          properties:
            max_steps:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_llm_calls:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_tokens:
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            max_cost_usd:
              type: number
              exclusiveMinimum: 0
            max_time_minutes:
              type: number
              exclusiveMinimum: 0
          additionalProperties: false
        last_error:
          anyOf:
            - type: object
              properties:
                code:
                  type: string
                message:
                  type: string
              required:
                - code
                - message
            - type: "null"
        result: {}
        created_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
      required:
        - id
        - object
        - model
        - title
        - workspace
        - status
        - step
        - background
        - pending
        - requests
        - usage
        - budget
        - last_error
        - result
        - created_at
    Task:
      type: object
      properties:
        id:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        title:
          type: string
        status:
          type: string
          enum:
            - active
            - completed
            - cancelled
        due_date:
          anyOf:
            - type: string
              format: date
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))$
            - type: "null"
        due_time:
          description: HH:MM on `due_date`, in the time zone of `assistant.time_zone`
          type:
            - string
            - "null"
        created_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
        updated_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
      required:
        - id
        - title
        - status
        - due_date
        - due_time
        - created_at
        - updated_at
      additionalProperties: false
    TaskInput:
      type: object
      properties:
        id:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        title:
          type: string
        status:
          type: string
          enum:
            - active
            - completed
            - cancelled
        due_date:
          anyOf:
            - type: string
              format: date
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))$
            - type: "null"
        due_time:
          description: HH:MM on `due_date`, in the time zone of `assistant.time_zone`
          type:
            - string
            - "null"
        created_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
        updated_at:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
      required:
        - id
        - title
        - status
        - due_date
        - due_time
        - created_at
        - updated_at
    Workspace:
      type: object
      properties:
        name:
          type: string
        reachable:
          type: boolean
          description: False if its repository is gone or its machine is silent; the rest
            is then null
        path:
          description: On its own machine. Null for a key that is no admin's
          type:
            - string
            - "null"
        git:
          description: Of a workspace by URL
          type: string
        folder:
          description: Where its commands run, if not at its root
          type: string
        problem:
          description: Why the sandbox is unavailable. Only for an admin's key
          type: string
        check:
          type:
            - string
            - "null"
        sandbox:
          anyOf:
            - type: string
              enum:
                - on
                - off
                - unavailable
            - type: "null"
        offline:
          description: Whether its `network` is false
          type: boolean
        forge:
          description: Whether it has a forge, on which to open pull requests
          type: boolean
        permissions:
          description: The server's rules in order, each with a digest of its `tool` and
            `match`
          type: array
          items:
            type: object
            properties:
              action:
                type: string
                enum:
                  - allow
                  - ask
                  - deny
              digest:
                type: string
            required:
              - action
              - digest
            additionalProperties: false
      required:
        - name
        - reachable
        - path
        - check
        - sandbox
      additionalProperties: false
    WorkspaceInput:
      type: object
      properties:
        name:
          type: string
        reachable:
          type: boolean
          description: False if its repository is gone or its machine is silent; the rest
            is then null
        path:
          description: On its own machine. Null for a key that is no admin's
          type:
            - string
            - "null"
        git:
          description: Of a workspace by URL
          type: string
        folder:
          description: Where its commands run, if not at its root
          type: string
        problem:
          description: Why the sandbox is unavailable. Only for an admin's key
          type: string
        check:
          type:
            - string
            - "null"
        sandbox:
          anyOf:
            - type: string
              enum:
                - on
                - off
                - unavailable
            - type: "null"
        offline:
          description: Whether its `network` is false
          type: boolean
        forge:
          description: Whether it has a forge, on which to open pull requests
          type: boolean
        permissions:
          description: The server's rules in order, each with a digest of its `tool` and
            `match`
          type: array
          items:
            type: object
            properties:
              action:
                type: string
                enum:
                  - allow
                  - ask
                  - deny
              digest:
                type: string
            required:
              - action
              - digest
      required:
        - name
        - reachable
        - path
        - check
        - sandbox
paths:
  /healthz:
    get:
      summary: The process is alive
      security: []
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  status:
                    type: string
                    enum:
                      - ok
                required:
                  - status
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /readyz:
    get:
      summary: The database answers, the disk has room, and the server is not stopping
      security: []
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  status:
                    type: string
                    enum:
                      - ok
                required:
                  - status
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /metrics:
    get:
      summary: Prometheus metrics
      security: []
      responses:
        "200":
          description: Default Response
          content:
            text/plain:
              schema:
                type: string
  /forge/{workspace}:
    post:
      summary: Take a webhook from a workspace's forge
      description: Signed with `X-Hub-Signature-256`. It is acted on after the answer.
      parameters:
        - schema:
            type: string
          in: path
          name: workspace
          required: true
      security: []
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  queued:
                    type: boolean
                    description: False for an event that is of no concern to Baton
                required:
                  - queued
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/chat/completions:
    post:
      summary: Run a session's next step
      description: "With `stream: true` the response is server-sent events, each a
        `chat.completion.chunk`."
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                model:
                  type: string
                  minLength: 1
                  maxLength: 200
                  description: A program, such as `coder`; with `:chat`, in the chat dialect
                messages:
                  anyOf:
                    - type: array
                      items:
                        type: object
                        properties:
                          role:
                            type: string
                            enum:
                              - system
                              - developer
                              - user
                              - assistant
                              - tool
                              - function
                          content:
                            anyOf:
                              - anyOf:
                                  - type: string
                                  - type: array
                                    items:
                                      type: object
                                      properties:
                                        type:
                                          type: string
                                        text:
                                          type: string
                                        image_url:
                                          anyOf:
                                            - type: string
                                            - type: object
                                              properties:
                                                url:
                                                  type: string
                                              required:
                                                - url
                                        file:
                                          type: object
                                          properties:
                                            filename:
                                              type:
                                                - string
                                                - "null"
                                            file_data:
                                              type:
                                                - string
                                                - "null"
                                      required:
                                        - type
                                      additionalProperties: {}
                              - type: "null"
                          tool_call_id:
                            type:
                              - string
                              - "null"
                        required:
                          - role
                    - type: "null"
                stream:
                  type:
                    - boolean
                    - "null"
                stream_options:
                  anyOf:
                    - type: object
                      properties:
                        include_usage:
                          type:
                            - boolean
                            - "null"
                    - type: "null"
                n:
                  anyOf:
                    - type: number
                      enum:
                        - 1
                    - type: "null"
                tools:
                  description: "With `client_tools`: functions that the agent may call, and you
                    run"
                  anyOf:
                    - type: array
                      items: {}
                    - type: "null"
                client_tools:
                  description: Offer `tools` to the agent. Without it, they are ignored
                  type:
                    - boolean
                    - "null"
                tool_choice:
                  description: "With `client_tools`: whether the agent may or must call them"
                response_format:
                  description: "`json_schema` or `json_object`, for the agent's final answer"
                metadata:
                  description: Up to 16 texts, kept with the session. Its list can be filtered by
                    them
                user:
                  description: "For `assistant`: whose tasks, among the users of this key"
                  anyOf:
                    - type: string
                      maxLength: 256
                      pattern: ^[^\p{Cc}\p{Cs}]*$
                    - type: "null"
                session_id:
                  anyOf:
                    - type: string
                      pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
                    - type: "null"
                max_steps:
                  description: Default 1; 50 in the chat dialect, and with `client_tools` or
                    `response_format`
                  anyOf:
                    - type: integer
                      minimum: 1
                      maximum: 10000
                    - type: "null"
                expected_step:
                  description: Refuse unless exactly this many steps are complete
                  anyOf:
                    - type: integer
                      minimum: 0
                      maximum: 9007199254740991
                    - type: "null"
                background:
                  description: Answer at once, and keep stepping on the queue until a human is
                    needed
                  type:
                    - boolean
                    - "null"
                workspace:
                  description: "On creation: a configured workspace's name, or its git URL"
                  anyOf:
                    - type: string
                      maxLength: 500
                    - type: "null"
                base:
                  description: "On creation, in a workspace by URL: the branch, tag or commit to
                    start from"
                  anyOf:
                    - type: string
                      maxLength: 200
                    - type: "null"
                cwd:
                  description: "On creation: the folder of the repository in which the user
                    stands"
                  anyOf:
                    - type: string
                      maxLength: 1000
                      pattern: ^[^\p{Cc}]*$
                    - type: "null"
                hand_over:
                  description: Let the agent that `model` names go on with this session and its
                    history
                  type:
                    - boolean
                    - "null"
                attempts:
                  description: "On creation: how many attempts to make, or the model or agent for
                    each"
                  anyOf:
                    - anyOf:
                        - type: integer
                          minimum: 1
                          maximum: 8
                        - minItems: 1
                          maxItems: 8
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 200
                    - type: "null"
                budget:
                  description: On creation
                  anyOf:
                    - type: object
                      properties:
                        max_steps:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_llm_calls:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_tokens:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_cost_usd:
                          type: number
                          exclusiveMinimum: 0
                        max_time_minutes:
                          type: number
                          exclusiveMinimum: 0
                      additionalProperties: false
                    - type: "null"
                input:
                  description: "On creation: a card's inputs"
                  anyOf:
                    - type: object
                      propertyNames:
                        type: string
                      additionalProperties: {}
                    - type: "null"
                card:
                  description: "With the model `card`: the card to run"
                  anyOf:
                    - anyOf:
                        - type: string
                        - type: object
                          properties: {}
                          additionalProperties: {}
                    - type: "null"
                autonomy:
                  description: "On creation, for `team`: how much it decides alone"
                  anyOf:
                    - type: string
                      enum:
                        - A
                        - B
                        - C
                    - type: "null"
                reasoning_format:
                  anyOf:
                    - type: string
                      enum:
                        - object
                        - text
                    - type: "null"
              required:
                - model
              additionalProperties: {}
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: header
          name: x-session-id
          required: false
        - schema:
            type: string
            minLength: 1
            maxLength: 255
          in: header
          name: idempotency-key
          required: false
        - schema:
            type: string
          in: header
          name: traceparent
          required: false
        - schema:
            type: string
          in: header
          name: tracestate
          required: false
        - schema:
            type: string
          in: header
          name: user-agent
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  object:
                    type: string
                    enum:
                      - chat.completion
                  created:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                  model:
                    type: string
                  choices:
                    type: array
                    items:
                      type: object
                      properties:
                        index:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        message:
                          type: object
                          properties:
                            role:
                              type: string
                              enum:
                                - assistant
                            content:
                              type: string
                            reasoning_content:
                              type: string
                            refusal:
                              description: "With `response_format`: why there is no such answer"
                              type:
                                - string
                                - "null"
                            tool_calls:
                              description: "With `client_tools`: for you to run"
                              type: array
                              items:
                                type: object
                                properties:
                                  id:
                                    type: string
                                  type:
                                    type: string
                                    enum:
                                      - function
                                  function:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                      arguments:
                                        type: string
                                    required:
                                      - name
                                      - arguments
                                    additionalProperties: false
                                required:
                                  - id
                                  - type
                                  - function
                                additionalProperties: false
                          required:
                            - role
                            - content
                            - reasoning_content
                            - refusal
                          additionalProperties: false
                        logprobs:
                          type: "null"
                        finish_reason:
                          type: string
                          enum:
                            - stop
                            - tool_calls
                      required:
                        - index
                        - message
                        - logprobs
                        - finish_reason
                      additionalProperties: false
                  usage:
                    type: object
                    properties:
                      prompt_tokens:
                        type: number
                      completion_tokens:
                        type: number
                      total_tokens:
                        type: number
                      prompt_tokens_details:
                        type: object
                        properties:
                          cached_tokens:
                            type: number
                        required:
                          - cached_tokens
                        additionalProperties: false
                    required:
                      - prompt_tokens
                      - completion_tokens
                      - total_tokens
                      - prompt_tokens_details
                    additionalProperties: false
                  session_id:
                    type: string
                  session:
                    $ref: "#/components/schemas/Session"
                  events:
                    type: array
                    items:
                      $ref: "#/components/schemas/Event"
                required:
                  - id
                  - object
                  - created
                  - model
                  - choices
                  - usage
                  - events
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/responses:
    post:
      summary: Run a session until it needs someone
      description: "With `stream: true` the response is the server-sent events of the
        Open Responses specification."
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                stream:
                  type:
                    - boolean
                    - "null"
                user:
                  description: "For `assistant`: whose tasks, among the users of this key"
                  anyOf:
                    - type: string
                      maxLength: 256
                      pattern: ^[^\p{Cc}\p{Cs}]*$
                    - type: "null"
                metadata:
                  description: Up to 16 texts, kept with the session. Its list can be filtered by
                    them
                session_id:
                  anyOf:
                    - type: string
                      pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
                    - type: "null"
                workspace:
                  description: "On creation: a configured workspace's name, or its git URL"
                  anyOf:
                    - type: string
                      maxLength: 500
                    - type: "null"
                base:
                  description: "On creation, in a workspace by URL: the branch, tag or commit to
                    start from"
                  anyOf:
                    - type: string
                      maxLength: 200
                    - type: "null"
                cwd:
                  description: "On creation: the folder of the repository in which the user
                    stands"
                  anyOf:
                    - type: string
                      maxLength: 1000
                      pattern: ^[^\p{Cc}]*$
                    - type: "null"
                hand_over:
                  description: Let the agent that `model` names go on with this session and its
                    history
                  type:
                    - boolean
                    - "null"
                budget:
                  description: On creation
                  anyOf:
                    - type: object
                      properties:
                        max_steps:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_llm_calls:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_tokens:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_cost_usd:
                          type: number
                          exclusiveMinimum: 0
                        max_time_minutes:
                          type: number
                          exclusiveMinimum: 0
                      additionalProperties: false
                    - type: "null"
                attempts:
                  description: "On creation: how many attempts to make, or the model or agent for
                    each"
                  anyOf:
                    - anyOf:
                        - type: integer
                          minimum: 1
                          maximum: 8
                        - minItems: 1
                          maxItems: 8
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 200
                    - type: "null"
                card:
                  description: "With the model `card`: the card to run"
                  anyOf:
                    - anyOf:
                        - type: string
                        - type: object
                          properties: {}
                          additionalProperties: {}
                    - type: "null"
                autonomy:
                  description: "On creation, for `team`: how much it decides alone"
                  anyOf:
                    - type: string
                      enum:
                        - A
                        - B
                        - C
                    - type: "null"
                model:
                  type: string
                  minLength: 1
                  maxLength: 200
                  description: A program, such as `coder`
                input:
                  anyOf:
                    - anyOf:
                        - type: string
                        - type: array
                          items:
                            type: object
                            properties:
                              type:
                                type:
                                  - string
                                  - "null"
                              id:
                                type:
                                  - string
                                  - "null"
                              role:
                                type: string
                                enum:
                                  - system
                                  - developer
                                  - user
                                  - assistant
                              content:
                                anyOf:
                                  - anyOf:
                                      - type: string
                                      - type: array
                                        items:
                                          type: object
                                          properties:
                                            type:
                                              type: string
                                            text:
                                              type: string
                                            image_url:
                                              type:
                                                - string
                                                - "null"
                                            filename:
                                              type:
                                                - string
                                                - "null"
                                            file_data:
                                              type:
                                                - string
                                                - "null"
                                          required:
                                            - type
                                          additionalProperties: {}
                                  - type: "null"
                              call_id:
                                type: string
                              output: {}
                            additionalProperties: {}
                    - type: "null"
                instructions:
                  type:
                    - string
                    - "null"
                previous_response_id:
                  description: Continues its session; an older one forks it
                  anyOf:
                    - type: string
                      maxLength: 200
                    - type: "null"
                conversation:
                  type: "null"
                tools:
                  description: Functions that the agent may call, and you run
                  anyOf:
                    - type: array
                      items: {}
                    - type: "null"
                tool_choice: {}
                text:
                  anyOf:
                    - type: object
                      properties:
                        format: {}
                      additionalProperties: {}
                    - type: "null"
                store:
                  description: With false, the response cannot be read again. Its session is
                    stored all the same
                  type:
                    - boolean
                    - "null"
                background:
                  description: Answer at once, and keep working until someone is needed
                  type:
                    - boolean
                    - "null"
                max_steps:
                  description: By default, as many as it takes
                  anyOf:
                    - type: integer
                      minimum: 1
                      maximum: 10000
                    - type: "null"
                card_input:
                  description: "On creation: a card's inputs"
                  anyOf:
                    - type: object
                      propertyNames:
                        type: string
                      additionalProperties: {}
                    - type: "null"
              required:
                - model
              additionalProperties: {}
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: header
          name: x-session-id
          required: false
        - schema:
            type: string
            minLength: 1
            maxLength: 255
          in: header
          name: idempotency-key
          required: false
        - schema:
            type: string
          in: header
          name: traceparent
          required: false
        - schema:
            type: string
          in: header
          name: tracestate
          required: false
        - schema:
            type: string
          in: header
          name: user-agent
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Response"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/responses/{id}:
    get:
      summary: Get a response
      parameters:
        - schema:
            type: string
          in: query
          name: stream
          required: false
          description: "For a background response: its events, until it ends"
        - schema:
            default: -1
            type: integer
            minimum: -9007199254740991
            maximum: 9007199254740991
          in: query
          name: starting_after
          required: false
          description: The last `sequence_number` that you have
        - schema:
            type: string
            maxLength: 200
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Response"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
    delete:
      summary: Delete a response. Its session stays
      parameters:
        - schema:
            type: string
            maxLength: 200
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  object:
                    type: string
                    enum:
                      - response
                  deleted:
                    type: boolean
                required:
                  - id
                  - object
                  - deleted
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/responses/{id}/cancel:
    post:
      summary: Stop a response and its session
      parameters:
        - schema:
            type: string
            maxLength: 200
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Response"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/responses/{id}/input_items:
    get:
      summary: List what a response's request added
      parameters:
        - schema:
            type: string
          in: query
          name: after
          required: false
        - schema:
            default: 20
            type: integer
            minimum: 1
            maximum: 100
          in: query
          name: limit
          required: false
        - schema:
            default: desc
            type: string
            enum:
              - asc
              - desc
          in: query
          name: order
          required: false
        - schema:
            type: string
            maxLength: 200
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  object:
                    type: string
                    enum:
                      - list
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        type:
                          type:
                            - string
                            - "null"
                        id:
                          type:
                            - string
                            - "null"
                        role:
                          type: string
                          enum:
                            - system
                            - developer
                            - user
                            - assistant
                        content:
                          anyOf:
                            - anyOf:
                                - type: string
                                - type: array
                                  items:
                                    type: object
                                    properties:
                                      type:
                                        type: string
                                      text:
                                        type: string
                                      image_url:
                                        type:
                                          - string
                                          - "null"
                                      filename:
                                        type:
                                          - string
                                          - "null"
                                      file_data:
                                        type:
                                          - string
                                          - "null"
                                    required:
                                      - type
                                    additionalProperties: {}
                            - type: "null"
                        call_id:
                          type: string
                        output: {}
                      additionalProperties: {}
                  first_id:
                    type:
                      - string
                      - "null"
                  last_id:
                    type:
                      - string
                      - "null"
                  has_more:
                    type: boolean
                required:
                  - object
                  - data
                  - first_id
                  - last_id
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/models:
    get:
      summary: List what `model` may name
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  object:
                    type: string
                    enum:
                      - list
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                        object:
                          type: string
                          enum:
                            - model
                        created:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        owned_by:
                          type: string
                      required:
                        - id
                        - object
                        - created
                        - owned_by
                      additionalProperties: false
                required:
                  - object
                  - data
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/models/{*}:
    get:
      summary: Get a model
      parameters:
        - schema:
            type: string
          in: path
          name: "*"
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  object:
                    type: string
                    enum:
                      - model
                  created:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                  owned_by:
                    type: string
                required:
                  - id
                  - object
                  - created
                  - owned_by
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions:
    get:
      summary: List sessions, newest first
      description: "`metadata[KEY]=VALUE`, given any number of times, lists only the
        sessions that have all of those."
      parameters:
        - schema:
            type: string
            maxLength: 500
            pattern: ^[^\0\p{Cs}]*$
          in: query
          name: q
          required: false
          description: A session's id, or words that all occur in its title, model, user
            or inputs
        - schema:
            type: string
            pattern: ^(ready|running|needs_clarification|needs_approval|needs_review|needs_tool_output|waiting|completed|failed|cancelled)(,(ready|running|needs_clarification|needs_approval|needs_review|needs_tool_output|waiting|completed|failed|cancelled))*$
          in: query
          name: status
          required: false
          description: One status, or several with commas
        - schema:
            type: string
            pattern: ^[^\0\p{Cs}]*$
          in: query
          name: workspace
          required: false
        - schema:
            type: string
            enum:
              - "true"
              - "false"
          in: query
          name: pending
          required: false
          description: Whether a request is open, whatever the status
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: query
          name: after
          required: false
        - schema:
            default: 50
            type: integer
            minimum: 1
            maximum: 200
          in: query
          name: limit
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      $ref: "#/components/schemas/Session"
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}:
    get:
      summary: Get a session
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
    delete:
      summary: Delete a session and its checkout
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  deleted:
                    type: boolean
                required:
                  - id
                  - deleted
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/answer:
    post:
      summary: Answer an open request; this runs no step
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                request_id:
                  type: string
                  maxLength: 100
                decision:
                  anyOf:
                    - type: string
                      enum:
                        - approve
                        - reject
                    - type: "null"
                text:
                  type:
                    - string
                    - "null"
                stop:
                  description: "With a plan's rejection: make no other plan, even though there is
                    `text`"
                  type:
                    - boolean
                    - "null"
                remember:
                  description: Approve a permission's whole `scope` from now on
                  anyOf:
                    - type: string
                      enum:
                        - session
                    - type: "null"
                hosts:
                  description: Those of a permission request's `hosts` that an approval grants
                  anyOf:
                    - type: array
                      items:
                        type: string
                    - type: "null"
                budget:
                  description: Approve a budget request with these limits instead of its
                    `extension`
                  anyOf:
                    - type: object
                      properties:
                        max_steps:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_llm_calls:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_tokens:
                          type: integer
                          exclusiveMinimum: 0
                          maximum: 9007199254740991
                        max_cost_usd:
                          type: number
                          exclusiveMinimum: 0
                        max_time_minutes:
                          type: number
                          exclusiveMinimum: 0
                      additionalProperties: false
                    - type: "null"
              required:
                - request_id
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/messages:
    post:
      summary: Say something to a session, also while a step runs; this runs no step
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                content:
                  anyOf:
                    - type: string
                    - type: array
                      items:
                        type: object
                        properties:
                          type:
                            type: string
                          text:
                            type: string
                          image_url:
                            anyOf:
                              - type: string
                              - type: object
                                properties:
                                  url:
                                    type: string
                                required:
                                  - url
                          file:
                            type: object
                            properties:
                              filename:
                                type:
                                  - string
                                  - "null"
                              file_data:
                                type:
                                  - string
                                  - "null"
                        required:
                          - type
                        additionalProperties: {}
                  description: Text, or parts with text, images and files, as in a chat completion
                request_id:
                  description: The message replies to this request, if it is still open
                  anyOf:
                    - type: string
                      maxLength: 100
                    - type: "null"
              required:
                - content
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: string
            minLength: 1
            maxLength: 255
          in: header
          name: idempotency-key
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/cancel:
    post:
      summary: Cancel a session
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - type: object
                  properties:
                    mode:
                      default: immediate
                      type: string
                      enum:
                        - graceful
                        - immediate
                - type: "null"
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/pause:
    post:
      summary: End a background run after the step under way
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/resume:
    post:
      summary: Start a background run, also while a step runs
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/fork:
    post:
      summary: Branch a session from a step
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                step:
                  type: integer
                  minimum: 0
                  maximum: 9007199254740991
                session_id:
                  description: For the fork. A repeat then makes no other
                  type: string
                  pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
              required:
                - step
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/trajectory:
    get:
      summary: Get every call, result and cost of a session
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  session:
                    $ref: "#/components/schemas/Session"
                  prompts:
                    type: array
                    items:
                      type: object
                      properties:
                        agent:
                          type: string
                        definition: {}
                      required:
                        - definition
                      additionalProperties: false
                    description: The system prompt and tools that each agent started with
                  steps:
                    type: array
                    items:
                      type: object
                      properties:
                        step:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                          description: 0 holds the first messages
                        started_at:
                          type: string
                          format: date-time
                          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        duration_ms:
                          type: number
                        cost_usd:
                          type:
                            - number
                            - "null"
                        model_calls:
                          type: array
                          items:
                            type: object
                            properties:
                              purpose:
                                type: string
                              agent:
                                type: string
                              model:
                                type: string
                              usage:
                                type: object
                                properties:
                                  prompt_tokens:
                                    type: number
                                  completion_tokens:
                                    type: number
                                  cached_tokens:
                                    type: number
                                  cache_write_tokens:
                                    type: number
                                  cost_usd:
                                    type:
                                      - number
                                      - "null"
                                  estimated:
                                    type: boolean
                                required:
                                  - prompt_tokens
                                  - completion_tokens
                                  - cached_tokens
                                  - cost_usd
                                additionalProperties: false
                              duration_ms:
                                type: number
                              error:
                                type: string
                            required:
                              - purpose
                              - usage
                            additionalProperties: false
                        events:
                          type: array
                          items:
                            $ref: "#/components/schemas/Event"
                          description: Messages, thoughts, tool calls, results and summaries, in order
                      required:
                        - step
                        - started_at
                        - duration_ms
                        - cost_usd
                        - model_calls
                        - events
                      additionalProperties: false
                required:
                  - session
                  - prompts
                  - steps
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/outputs/{output_id}:
    get:
      summary: Get the whole of a clipped tool output
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: string
            pattern: ^\w+$
          in: path
          name: output_id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  output:
                    type: string
                required:
                  - id
                  - output
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/events:
    get:
      summary: Read a session's events
      description: "With `Accept: text/event-stream`: a replay, then live events. Each
        stored one has its `seq` as `id`."
      parameters:
        - schema:
            default: 0
            type: integer
            minimum: 0
            maximum: 2147483647
          in: query
          name: after
          required: false
        - schema:
            default: 1000
            type: integer
            minimum: 1
            maximum: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: string
          in: query
          name: readings
          required: false
          description: "Gives each `tool_call` a `reading`: how the call reads to people"
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: integer
            minimum: 0
            maximum: 2147483647
          in: header
          name: last-event-id
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      $ref: "#/components/schemas/Event"
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/review:
    get:
      summary: Read the open review, or the changes so far
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Review"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/review/since-last:
    get:
      summary: Read what has changed since the last review
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChangesSinceReview"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/review/check:
    post:
      summary: Run the check on what an approval would take, and gather its evidence
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                review_id:
                  type: string
                  maxLength: 100
                paths:
                  description: Only these files; the rest stay as a draft
                  anyOf:
                    - minItems: 1
                      type: array
                      items:
                        type: string
                        pattern: ^[^\0]+$
                    - type: "null"
                hunks:
                  description: Only the hunks with these ids, and any `paths`
                  anyOf:
                    - minItems: 1
                      type: array
                      items:
                        type: string
                        maxLength: 100
                    - type: "null"
              required:
                - review_id
              additionalProperties: false
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  verified:
                    type: boolean
                    description: Whether the check passes on exactly this selection
                  check:
                    type: object
                    properties:
                      tree:
                        type: string
                        description: The git tree of the files that it ran on
                      command:
                        type: string
                      exit_code:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      output:
                        type: string
                        description: Both ends of it
                    required:
                      - tree
                      - command
                      - exit_code
                    additionalProperties: false
                  evidence:
                    $ref: "#/components/schemas/Evidence"
                required:
                  - verified
                  - check
                  - evidence
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/review/approve:
    post:
      summary: Approve a review; repeating it returns the same commit
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                review_id:
                  type: string
                  maxLength: 100
                paths:
                  description: Only these files; the rest stay as a draft
                  anyOf:
                    - minItems: 1
                      type: array
                      items:
                        type: string
                        pattern: ^[^\0]+$
                    - type: "null"
                hunks:
                  description: Only the hunks with these ids, and any `paths`
                  anyOf:
                    - minItems: 1
                      type: array
                      items:
                        type: string
                        maxLength: 100
                    - type: "null"
                message:
                  anyOf:
                    - type: string
                      maxLength: 20000
                    - type: "null"
                branch:
                  description: Commit to this new branch, and leave the working tree alone
                  anyOf:
                    - type: string
                      maxLength: 200
                      pattern: ^[^\0]+$
                    - type: "null"
                follow:
                  description: "With `branch`: the session stays on it, and later approvals add to
                    it"
                  type:
                    - boolean
                    - "null"
                apply:
                  description: Change the working tree, and commit nothing
                  type:
                    - boolean
                    - "null"
                push:
                  description: Push the branch, naming one if need be. The session then stays on
                    it, and goes on pushing
                  type:
                    - boolean
                    - "null"
                pull_request:
                  description: Push, and open a pull request unless the branch has one
                  type:
                    - boolean
                    - "null"
                require_verified:
                  description: Refuse unless the check has passed on exactly this selection
                  type:
                    - boolean
                    - "null"
                require_evidence:
                  description: Refuse if the check passes only because tests were changed
                  type:
                    - boolean
                    - "null"
              required:
                - review_id
              additionalProperties: false
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  commit:
                    type:
                      - string
                      - "null"
                  branch:
                    type:
                      - string
                      - "null"
                  verified:
                    description: Whether the check passed on exactly what was approved
                    type: boolean
                  pushed:
                    description: Whether the remote has the commit. If false, only this session has
                      it
                    type: boolean
                  pull_request:
                    $ref: "#/components/schemas/PullRequest"
                  selection:
                    description: "With `pushed`, if only a part was approved: what a repeat of the
                      approval must name"
                    type: object
                    properties:
                      paths:
                        type: array
                        items:
                          type: string
                      hunks:
                        type: array
                        items:
                          type: string
                    additionalProperties: false
                  session:
                    $ref: "#/components/schemas/Session"
                required:
                  - commit
                  - branch
                  - session
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/review/reject:
    post:
      summary: Discard the changes, and have the agent try another way
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - type: object
                  properties:
                    review_id:
                      anyOf:
                        - type: string
                          maxLength: 100
                        - type: "null"
                    feedback:
                      type:
                        - string
                        - "null"
                - type: "null"
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  session:
                    $ref: "#/components/schemas/Session"
                required:
                  - session
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/attempts:
    get:
      summary: List a round of attempts, best first
      parameters:
        - schema:
            type: integer
            minimum: 1
            maximum: 9007199254740991
          in: query
          name: round
          required: false
          description: By default, the latest
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      $ref: "#/components/schemas/Attempt"
                  has_more:
                    type: boolean
                  round:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                    description: From 1; 0 if the session has made no attempts
                  rounds:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                  can_choose:
                    type: boolean
                required:
                  - data
                  - has_more
                  - round
                  - rounds
                  - can_choose
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/attempts/{attempt}/choose:
    post:
      summary: Go on with another attempt, and open its review
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: string
            maxLength: 100
          in: path
          name: attempt
          required: true
          description: Its `id`, or its `number`
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  session:
                    $ref: "#/components/schemas/Session"
                required:
                  - session
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/artifacts:
    get:
      summary: List a session's artifacts
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        agent:
                          type: string
                        size:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                          description: In bytes
                        step:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                          description: When it last changed
                      required:
                        - name
                        - size
                        - step
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/artifacts/{*}:
    get:
      summary: Download an artifact by its name
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: string
          in: path
          name: "*"
          required: true
      responses:
        "200":
          description: Default Response
          content:
            text/plain:
              schema:
                type: string
        default:
          description: Default Response
          content:
            text/plain:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/agents:
    get:
      summary: List the agents, as loaded
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                        role:
                          type: string
                          enum:
                            - master
                            - sub_agent
                        is_master:
                          type: boolean
                        model:
                          type: string
                        attempts:
                          anyOf:
                            - type: integer
                              minimum: 1
                              maximum: 8
                            - minItems: 1
                              maxItems: 8
                              type: array
                              items:
                                type: string
                                minLength: 1
                                maxLength: 200
                        capabilities:
                          type: array
                          items:
                            type: string
                        priority:
                          type: number
                        execution:
                          type: object
                          properties:
                            allowed_tools:
                              type: array
                              items:
                                type: string
                            blocked_tools:
                              type: array
                              items:
                                type: string
                            max_execution_time_sec:
                              type: number
                            max_retries:
                              type: integer
                              minimum: -9007199254740991
                              maximum: 9007199254740991
                            executor:
                              type: string
                          required:
                            - allowed_tools
                            - blocked_tools
                            - max_execution_time_sec
                            - max_retries
                          additionalProperties: false
                        scratchpad:
                          type: object
                          properties:
                            enabled:
                              type: boolean
                            max_chars:
                              type: integer
                              minimum: -9007199254740991
                              maximum: 9007199254740991
                          required:
                            - enabled
                            - max_chars
                          additionalProperties: false
                        global_memory:
                          type: boolean
                        can_request_clarification:
                          type: boolean
                        metadata:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties:
                            type: string
                      required:
                        - id
                        - role
                        - is_master
                        - model
                        - capabilities
                        - priority
                        - execution
                        - scratchpad
                        - global_memory
                        - can_request_clarification
                        - metadata
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/memories:
    get:
      summary: List what agents have saved for this key
      parameters:
        - schema:
            type: string
            pattern: ^\w+$
          in: query
          name: after
          required: false
        - schema:
            default: 50
            type: integer
            minimum: 1
            maximum: 200
          in: query
          name: limit
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                        agent:
                          type: string
                        text:
                          type: string
                        created_at:
                          type: string
                          format: date-time
                          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                      required:
                        - id
                        - agent
                        - text
                        - created_at
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/memories/{id}:
    delete:
      summary: Forget a memory
      parameters:
        - schema:
            type: string
            pattern: ^\w+$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                  deleted:
                    type: boolean
                required:
                  - id
                  - deleted
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/cards:
    get:
      summary: List the cards
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                          description: What `model` names
                        name:
                          type: string
                        description:
                          type: string
                        inputs:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties: {}
                      required:
                        - id
                        - name
                        - inputs
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/cards/validate:
    post:
      summary: Validate a card, given as text or as an object
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                card:
                  anyOf:
                    - type: string
                    - type: object
                      properties: {}
                      additionalProperties: {}
              required:
                - card
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  valid:
                    type: boolean
                  errors:
                    type: array
                    items:
                      type: object
                      properties:
                        code:
                          type: string
                        message:
                          type: string
                        line:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        level:
                          type: string
                        file:
                          type: string
                      required:
                        - code
                        - message
                        - line
                        - level
                      additionalProperties: false
                  warnings:
                    type: array
                    items:
                      type: object
                      properties:
                        code:
                          type: string
                        message:
                          type: string
                        line:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        level:
                          type: string
                        file:
                          type: string
                      required:
                        - code
                        - message
                        - line
                        - level
                      additionalProperties: false
                required:
                  - valid
                  - errors
                  - warnings
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/nodes:
    get:
      summary: List who can take a card's steps
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                        capabilities:
                          type: array
                          items:
                            type: string
                        priority:
                          type: number
                        remote:
                          type: boolean
                          description: Reached over MindBus
                        role:
                          description: "Of a remote node: what a step's `agent_role` may call it"
                          type: string
                        ready:
                          type: boolean
                        current_tasks:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                          description: Card steps that it is taking; for a local agent, on this replica
                        circuit:
                          type: string
                          enum:
                            - closed
                            - open
                            - half_open
                        failures:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                          description: In a row
                      required:
                        - id
                        - capabilities
                        - priority
                        - remote
                        - ready
                        - current_tasks
                        - circuit
                        - failures
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/processes:
    get:
      summary: List a card's processes, parents first
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        id:
                          type: string
                        parent_id:
                          type:
                            - string
                            - "null"
                        children:
                          type: array
                          items:
                            type: string
                        name:
                          type: string
                        round:
                          description: Its place in a loop, from 1, and the start of its item unless that
                            is a number
                          type: object
                          properties:
                            number:
                              type: integer
                              minimum: -9007199254740991
                              maximum: 9007199254740991
                            of:
                              type: integer
                              minimum: -9007199254740991
                              maximum: 9007199254740991
                            item:
                              type: string
                          required:
                            - number
                            - of
                          additionalProperties: false
                        retryable:
                          type: boolean
                          description: Whether it ended at steps that a retry of its session would take up
                        depth:
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        trace_id:
                          type: string
                        phase:
                          type: string
                          enum:
                            - escalated
                            - retry
                            - critique
                            - refactoring
                            - planning
                            - researching
                            - executing
                            - pending
                            - finalizing
                            - completed
                            - failed
                            - cancelled
                            - skipped
                        input:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties: {}
                        variables:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties: {}
                        budget:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties:
                            type: number
                        spent:
                          type: object
                          propertyNames:
                            type: string
                          additionalProperties:
                            type: number
                          description: With its descendants, under the names of the limits
                        steps:
                          type: array
                          items:
                            type: object
                            properties:
                              id:
                                type: string
                              type:
                                type: string
                              phase:
                                type: string
                                enum:
                                  - escalated
                                  - retry
                                  - critique
                                  - refactoring
                                  - planning
                                  - researching
                                  - executing
                                  - pending
                                  - finalizing
                                  - completed
                                  - failed
                                  - cancelled
                                  - skipped
                              depends_on:
                                type: array
                                items:
                                  type: string
                              next:
                                type: array
                                items:
                                  type: string
                              visits:
                                type: integer
                                minimum: -9007199254740991
                                maximum: 9007199254740991
                              attempts:
                                type: integer
                                minimum: -9007199254740991
                                maximum: 9007199254740991
                              error:
                                type: object
                                properties:
                                  code:
                                    type: string
                                  message:
                                    type: string
                                required:
                                  - code
                                  - message
                                additionalProperties: false
                            required:
                              - id
                              - type
                              - phase
                              - depends_on
                              - next
                              - visits
                              - attempts
                            additionalProperties: false
                        result: {}
                        error:
                          type: object
                          properties:
                            code:
                              type: string
                            message:
                              type: string
                          required:
                            - code
                            - message
                          additionalProperties: false
                      required:
                        - id
                        - parent_id
                        - children
                        - name
                        - retryable
                        - depth
                        - trace_id
                        - phase
                        - input
                        - variables
                        - budget
                        - spent
                        - steps
                        - result
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/retry:
    post:
      summary: Reopen a failed or stopped card at the steps where it ended; this runs
        no step
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/signals/{name}:
    post:
      summary: Send a signal. Its body is the output of the `wait` that takes it, now
        or later
      requestBody:
        required: true
        content:
          application/json:
            schema: {}
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
        - schema:
            type: string
            minLength: 1
          in: path
          name: name
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/sessions/{id}/template:
    post:
      summary: Save a team session's plan as a template
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name:
                  type: string
                  pattern: ^[\w-]{1,64}$
                description:
                  type: string
                  minLength: 1
                  maxLength: 500
              required:
                - name
              additionalProperties: false
      parameters:
        - schema:
            type: string
            pattern: ^\w[\w.:@-]{0,127}(~[^\0]{1,250})?$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  name:
                    type: string
                  description:
                    type: string
                    description: The tasks that it suits, which is how the team chooses it
                  card:
                    type: string
                required:
                  - name
                  - description
                  - card
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/templates:
    get:
      summary: List this key's templates
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        description:
                          type: string
                          description: The tasks that it suits, which is how the team chooses it
                        card:
                          type: string
                      required:
                        - name
                        - description
                        - card
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/templates/{name}:
    delete:
      summary: Delete a template
      parameters:
        - schema:
            type: string
            pattern: ^[\w-]{1,64}$
          in: path
          name: name
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  name:
                    type: string
                  deleted:
                    type: boolean
                required:
                  - name
                  - deleted
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/tasks:
    get:
      summary: List one user's tasks, oldest first
      parameters:
        - schema:
            type: string
            maxLength: 256
            pattern: ^[^\p{Cc}\p{Cs}]*$
          in: query
          name: user
          required: false
          description: As in the completion requests that made the tasks
        - schema:
            default: all
            type: string
            enum:
              - active
              - completed
              - cancelled
              - all
          in: query
          name: status
          required: false
        - schema:
            type: string
            maxLength: 500
          in: query
          name: q
          required: false
          description: Words that the title must have, in any form
        - schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          in: query
          name: after
          required: false
          description: A task's id
        - schema:
            default: 50
            type: integer
            minimum: 1
            maximum: 200
          in: query
          name: limit
          required: false
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      $ref: "#/components/schemas/Task"
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/workspaces:
    get:
      summary: List what `workspace` may name
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      $ref: "#/components/schemas/Workspace"
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/workspaces/{name}/skills:
    get:
      summary: List the skills that a workspace's agents are told of
      parameters:
        - schema:
            type: string
            maxLength: 500
          in: path
          name: name
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        description:
                          type: string
                        path:
                          type: string
                      required:
                        - name
                        - description
                        - path
                      additionalProperties: false
                  has_more:
                    type: boolean
                required:
                  - data
                  - has_more
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/kill-switch:
    get:
      summary: Read the kill switch
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  engaged:
                    type: boolean
                  mode:
                    anyOf:
                      - type: string
                        enum:
                          - graceful
                          - immediate
                          - emergency
                      - type: "null"
                  engaged_by:
                    type:
                      - string
                      - "null"
                  engaged_at:
                    anyOf:
                      - type: string
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                      - type: "null"
                required:
                  - engaged
                  - mode
                  - engaged_by
                  - engaged_at
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
    post:
      summary: Stop all work on every replica, or resume it; for admins
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                mode:
                  type: string
                  enum:
                    - graceful
                    - immediate
                    - emergency
                    - resume
              required:
                - mode
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  engaged:
                    type: boolean
                  mode:
                    anyOf:
                      - type: string
                        enum:
                          - graceful
                          - immediate
                          - emergency
                      - type: "null"
                  engaged_by:
                    type:
                      - string
                      - "null"
                  engaged_at:
                    anyOf:
                      - type: string
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                      - type: "null"
                required:
                  - engaged
                  - mode
                  - engaged_by
                  - engaged_at
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
  /v1/gc:
    post:
      summary: Apply retention now, and give back the disk that no session needs; for
        admins
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                properties:
                  sessions_deleted:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                  checkouts_removed:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                    description: Idle sessions whose directories were removed
                  workspaces:
                    type: array
                    items:
                      anyOf:
                        - type: object
                          properties:
                            workspace:
                              type: string
                            path:
                              type: string
                            before:
                              type: number
                            after:
                              type: number
                          required:
                            - workspace
                            - path
                            - before
                            - after
                          additionalProperties: false
                          description: Its repository, and the bytes of its store
                        - type: object
                          properties:
                            workspace:
                              type: string
                            error:
                              type: string
                          required:
                            - workspace
                            - error
                          additionalProperties: false
                required:
                  - sessions_deleted
                  - checkouts_removed
                  - workspaces
                additionalProperties: false
        default:
          description: Default Response
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Error"
security:
  - key: []
