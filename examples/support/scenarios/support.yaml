process: support
input: { customer: c1, message: My order A-100 arrived broken. }
results:
  findOrder: { order: A-100, item: teapot, total: 40, state: delivered }
  refund: { refunded: 40 }
scenarios:
  - name: a refund runs once a lead has confirmed it
    answers:
      answer:
        - $reply: { toolCalls: [{ name: findOrder, arguments: { order: A-100 } }] }
        - $reply: { toolCalls: [{ name: refund, arguments: { order: A-100, amount: 40 } }] }
        - "We are sorry, and have refunded 40."
    steps:
      - { decide: { node: answer, decision: approve, actor: c1 }, refused: FORBIDDEN }
      - decide: { node: answer, decision: approve, actor: lead }
    expect: { result: { reply: "We are sorry, and have refunded 40." }, modelCalls: 3 }

  - name: the model hears that a lead has rejected a refund
    answers:
      answer:
        - $reply: { toolCalls: [{ name: refund, arguments: { order: A-100, amount: 40 } }] }
        - Please send us a photo first.
    steps:
      - decide: { node: answer, decision: reject, actor: lead, comment: Ask for a photo. }
    expect: { path: [answer, done] }
