metadata:
  name: solve
  spec_version: "2.0"
  description: Plans and carries out one part of a larger plan.
spec:
  inputs:
    task: { type: string, required: true }
    autonomy: { type: string, required: true }
    meet: { type: boolean, required: true }
    background: { type: string, required: false }
  steps:
    - id: planning
      type: subprocess_ref
      ref: planning.yaml
      inputs:
        task: "{{ input.task }}"
        background: "This is one part of a larger request: {{ input.background }}"
        autonomy: "{{ input.autonomy }}"
        meet: "{{ input.meet }}"
      output: plan
    - id: execute
      type: run_plan
      params: { plan: "{{ variables.plan }}", task: "{{ input.task }}", autonomy: "{{ input.autonomy }}", top: false }
      output: outcome
    - { id: succeeded, condition: variables.outcome.ok, then: done, else: failed }
    - { id: done, type: complete, output: "{{ variables.outcome.result }}" }
    - { id: failed, type: complete, status: failure, output: "{{ variables.outcome.error }}" }
