name: support
description: Answers a customer. The model looks orders up by itself, and a person confirms each refund.
system: >-
  You are the support desk of a web shop. Look an order up before you speak of it. Once you have looked up an order
  that arrived damaged, call refund for its total. Refund no other order.
input:
  type: object
  required: [customer, message]
  properties: { customer: { type: string }, message: { type: string } }
scopes: [refunds]
budget: { calls: 10 }
nodes:
  answer:
    type: agent
    reads: []
    prompt: "The customer writes: {{ input.message }}"
    tools:
      # The model neither sees nor chooses whose orders these are.
      - { name: findOrder, bind: { customer: "{{ input.customer }}" } }
      - { name: refund, bind: { customer: "{{ input.customer }}" }, when: args.amount <= 200 }
    maxTurns: 6
    check: { that: size(output) <= 1000, message: Keep the reply under 1000 characters. }
    fallback: Thank you for your message. A colleague will get back to you.
    next: done
  done: { type: end, result: { reply: "{{ nodes.answer }}" } }
