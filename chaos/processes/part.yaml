name: part
description: A subagent. Its kind says whether a person signs it off, or a subagent of its own prices it.
nodes:
  reserve:
    type: tool
    tool: reserveStock
    args: { order: "{{ input.order }}", what: "{{ input.name }}" }
    next:
      - { when: input.kind == "signed", to: sign }
      - { when: input.kind == "quoted", to: quote }
      - { to: done }
  sign:
    type: human
    assignees: ["role:finance"]
    decisions: { approve: done }
  quote: { type: call, process: quote, input: "{{ input }}", next: done }
  done:
    type: end
    result: { sheet: "{{ nodes.reserve }}", note: "{{ [nodes.quote, nodes.sign == null] }}" }
