name: reply
system: You answer customers briefly and politely.
input: { type: object, required: [question], properties: { question: { type: string } } }
nodes:
  draft:
    type: agent
    prompt: "Draft a reply to: {{ input.question }}"
    next: review
  review:
    type: human
    assignees: ["role:support"]
    decisions: { approve: done, revise: { back: draft } }
  done: { type: end, result: { reply: "{{ nodes.draft }}" } }
