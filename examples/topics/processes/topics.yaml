name: topics
description: Routes a ticket to a team. It learns from people which team has each topic, and then does without the model.
system: You route support tickets to the team that handles them.
input:
  type: object
  required: [number, topic, text]
  properties:
    number: { type: integer }
    topic: { type: string, maxLength: 100, description: What the customer chose in the contact form }
    text: { type: string }
vars:
  team: { initial: null }
nodes:
  trusted:
    type: choice
    knowledge: { keys: ["team:{{ input.topic }}"], minConfidence: 0.85 }
    set: { team: "{{ knowledge[?('team:' + input.topic)].orValue(null) }}" }
    next:
      - { when: vars.team == null, to: classify }
      # Only a person can find that a trusted rule has gone stale, so every fifth ticket still goes to one.
      - { when: int(input.number) % 5 == 0, to: check }
      - { to: routed }
  classify:
    type: agent
    reads: []
    knowledge: { keys: ["team:{{ input.topic }}"] }
    prompt: "Which team should take this ticket about {{ input.topic }}? {{ input.text }}"
    output: &team
      type: object
      required: [team]
      properties: { team: { enum: [billing, shipping, technical, accounts] } }
    set: { team: "{{ output.team }}" }
    next: check
  check:
    type: human
    title: Is this the right team?
    assignees: ["role:dispatcher"]
    show: [input, vars.team]
    decisions:
      agree: routed
      correct: { to: routed, form: *team }
    set: { team: "{{ output.decision == 'correct' ? output.data.team : vars.team }}" }
    learn: [{ key: "team:{{ input.topic }}", value: "{{ vars.team }}" }]
  routed: { type: end, result: { team: "{{ vars.team }}" } }
