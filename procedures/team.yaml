metadata:
  name: team
  spec_version: "2.0"
  description: A team of agents plans the user's request and carries it out.
spec:
  inputs:
    request: { type: string, required: true }
    autonomy: { type: string, required: true }
    earlier: { type: string, required: false, description: The session's previous request and its result }
  root_context:
    request: "{{ input.request }}"
    autonomy: "{{ input.autonomy }}"
  steps:
    - id: triage
      type: triage
      params: { request: "{{ input.request }}", earlier: "{{ input.earlier }}", autonomy: "{{ input.autonomy }}" }
      output: triage
    - id: is_small
      condition: variables.triage.route == 'answer' || variables.triage.route == 'direct'
      then: act
      else: is_project
    - id: act
      type: act
      params: { task: "{{ input.request }}\n\n{{ input.earlier }}", action: "{{ variables.triage.action }}" }
      output: answer
    - { id: answered, type: complete, output: "{{ variables.answer }}" }

    - { id: is_project, condition: variables.triage.route == 'project', then: project, else: planning }
    - id: project
      type: subprocess_ref
      ref: project.yaml
      inputs: { task: "{{ input.request }}", autonomy: "{{ input.autonomy }}", triage: "{{ variables.triage }}" }
      output: outcome
      next: succeeded

    - id: planning
      type: subprocess_ref
      ref: planning.yaml
      inputs:
        task: "{{ input.request }}"
        background: "{{ input.earlier }}"
        autonomy: "{{ input.autonomy }}"
        meet: "{{ variables.triage.meet }}"
        template: "{{ variables.triage.template }}"
      output: plan
    - id: execute
      type: run_plan
      params: { plan: "{{ variables.plan }}", task: "{{ input.request }}", autonomy: "{{ input.autonomy }}", top: true }
      output: outcome
    - id: reflect
      type: reflect
      params: { task: "{{ input.request }}", outcome: "{{ variables.outcome }}" }

    - { id: succeeded, condition: variables.outcome.ok, then: done, else: failed }
    - { id: done, type: complete, output: "{{ variables.outcome.result }}" }
    - { id: failed, type: complete, status: failure, output: "{{ variables.outcome.error }}" }
