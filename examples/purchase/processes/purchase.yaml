name: purchase
description: Reads a purchase request, checks the vendor, has finance approve a large one, and places the order.
system: You work for the purchasing desk.
input: { type: object, required: [request], properties: { request: { type: string } } }
vars:
  risks: { initial: [], merge: append }
nodes:
  extract:
    type: agent
    prompt: "Read this request, and give the vendor and the total amount: {{ input.request }}"
    output:
      type: object
      required: [vendor, amount]
      properties: { vendor: { type: string }, amount: { type: number } }
    preserve: [vendor, amount]
    next: checks
  checks: { type: split, branches: { legal: legal, credit: credit }, join: checked }
  legal:
    type: agent
    reads: [] # It sees only what its prompt cites, so its answer is reused while the vendor stays the same.
    prompt: "In one sentence, name the legal risks of buying from {{ nodes.extract.vendor }}."
    set: { risks: "{{ vars.risks + [output] }}" }
    next: checked
  credit: { type: tool, tool: creditCheck, args: { vendor: "{{ nodes.extract.vendor }}" }, next: checked }
  checked:
    type: join
    next:
      - { when: nodes.extract.amount > 5000, to: review }
      - { to: order }
  review:
    type: human
    title: Approve this purchase?
    assignees: ["role:finance"]
    show: [nodes.extract, nodes.credit, vars.risks]
    decisions: { approve: order, revise: { back: extract }, reject: refused }
  order:
    type: tool
    tool: createOrder
    args: { vendor: "{{ nodes.extract.vendor }}", amount: "{{ nodes.extract.amount }}" }
    next: done
  done: { type: end, result: { order: "{{ nodes.order.id }}", amount: "{{ nodes.extract.amount }}" } }
  refused: { type: end, result: { order: null } }
