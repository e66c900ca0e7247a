name: triage
description: Routes a free-text ticket to a team. It learns from the dispatchers' reviews, and earns the right to do without them.
system: You route support tickets to the team that handles them.
input:
  type: object
  required: [text]
  properties:
    text: { type: string, minLength: 1, title: What can we help with? }
nodes:
  classify:
    type: agent
    prompt: "Which team should take this ticket? {{ input.text }}"
    output: &team
      type: object
      required: [team]
      # List your teams under `enum`, and neither the model nor a dispatcher can misspell one.
      properties: { team: { type: string, minLength: 1 } }
    examples: { like: "{{ input.text }}" }
    next: check
  check:
    type: human
    title: Is this the right team?
    assignees: "role:dispatcher"
    reviews: classify
    show: [input.text]
    decisions:
      agree: routed
      correct: { to: routed, form: *team }
    autonomy: { maxError: 0.05, audit: 0.1 }
  routed: { type: end, result: { team: "{{ nodes.classify.team }}" } }
