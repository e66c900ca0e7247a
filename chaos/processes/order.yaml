name: order
description: An order with a parallel region, subagents, approvals, send-backs, files, writes and a review that earns autonomy.
key: "{{ input.order }}"
vars:
  notes: { initial: 0 }
  account: { initial: none }
on:
  note: { from: portal, set: { notes: "{{ vars.notes + 1 }}" } }
  withdraw: { from: portal, until: pay, compensate: true, to: withdrawn }
nodes:
  extract:
    type: agent
    prompt: "Read order {{ input.order }}, round {{ visits.extract }}."
    output:
      type: object
      required: [amount]
      properties: { amount: { type: number } }
    next: checks
  checks: { type: split, branches: { legal: terms, credit: hold, supply: parts }, join: checked }

  terms:
    type: agent
    reads: []
    prompt: "Draft the terms of order {{ input.order }}, {{ input.clauses }} clauses."
    next:
      - { when: input.counsel, to: counsel }
      - { to: checked }
  counsel:
    type: human
    assignees: ["role:legal"]
    show: [nodes.terms]
    decisions: { approve: checked, revise: { back: extract } }

  hold:
    type: tool
    tool: holdCredit
    args: { order: "{{ input.order }}", what: "{{ nodes.extract.amount }} in round {{ visits.extract }}" }
    next: checked

  parts:
    type: call
    process: part
    forEach: "{{ input.parts }}"
    input: { order: "{{ input.order }}", kind: "{{ item }}", name: "part {{ index }} of round {{ visits.parts }}" }
    next: checked

  checked: { type: join, next: review }
  review:
    type: human
    assignees: ["role:finance"]
    show: [nodes.terms]
    decisions: { approve: classify, revise: { back: extract }, reorder: { back: parts }, reject: refused }
  classify:
    type: agent
    reads: []
    prompt: "Name the account for order {{ input.order }}: {{ input.goods }}."
    output: &account { type: object, required: [account], properties: { account: { type: string } } }
    # No two orders have the same text, so an open audit sends no other order to a person.
    examples: { like: "{{ input.goods }} {{ input.order }}" }
    set: { account: "{{ output.account }}" }
    next: check
  check:
    type: human
    assignees: ["role:finance"]
    reviews: classify
    decisions: { approve: pay, correct: { to: pay, form: *account } }
    autonomy: { maxError: 0.1, audit: 0.2 }
  pay:
    type: tool
    tool: pay
    args:
      order: "{{ input.order }}"
      what: "{{ nodes.extract.amount }} euros"
      sheets: "{{ nodes.parts.map(part, part.sheet) }}"
    next: done
  done:
    type: end
    result:
      paid: "{{ nodes.pay }}"
      account: "{{ vars.account }}"
      terms: "{{ nodes.terms }}"
      heard: "{{ vars.notes }}"
      notes: "{{ nodes.parts.map(part, part.note) }}"
  withdrawn: { type: end, result: withdrawn }
  refused: { type: end, error: REJECTED }
