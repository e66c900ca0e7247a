name: quote
description: A subagent's subagent, whose model calls a tool that writes.
nodes:
  ask:
    type: agent
    prompt: "Book a courier for order {{ input.order }}: {{ input.name }}."
    tools: [{ name: bookCourier, bind: { order: "{{ input.order }}", what: "{{ input.name }}" } }]
    next: done
  done: { type: end, result: "{{ nodes.ask }}" }
