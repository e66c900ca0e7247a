process: claim
actor: customer
startAt: 2030-09-30T10:00
input: { claimNo: C-1, policyNo: P-1, files: [] }
answers:
  extract:
    accidentDate: 2030-09-27
    costs: [{ item: Bumper, amount: 1000 }, { item: Tailgate, amount: 3100.03 }, { item: Paint, amount: 899.97 }]
  fraud: { risk: low, reason: The parts fit. }
results:
  policy: { holder: customer, iban: DE00, limit: 30000, share: 0.9, excess: 300 }
  pay: { id: PAY-1 }
scenarios:
  - name: five business days pass over a holiday and a weekend, and then a director may sign
    steps:
      - decide: { node: assess, decision: accept, actor: handler }
      - wait: 7d23h
      - { decide: { node: sign, decision: release, actor: director }, refused: FORBIDDEN }
      - wait: 1h
      - decide: { node: sign, decision: release, actor: director }
      - { message: { name: withdraw, actor: customer }, refused: NOT_AWAITED }
      - { message: { name: paid, actor: customer, data: { payment: PAY-1 } }, refused: FORBIDDEN }
      - message: { name: paid, actor: bank, data: { payment: PAY-1 } }
    expect:
      result: { outcome: paid, amount: 4200 }

  - name: a late document takes the first signature away
    steps:
      - decide: { node: assess, decision: accept, actor: handler }
      - decide: { node: sign, decision: release, actor: lead }
      - message: { name: documents, actor: customer, data: { files: [] } }
      - decide: { node: assess, decision: accept, actor: handler }
      - { decide: { node: sign, decision: release, actor: head }, refused: FORBIDDEN }
      - decide: { node: sign, decision: refuse, actor: lead }
    expect:
      result: { outcome: refused }

  - name: nobody claims on another's policy
    results: { policy: { holder: other, iban: DE00, limit: 30000, share: 0.9, excess: 300 } }
    expect:
      result: { outcome: refused }

  - name: the handler has the papers read again, and refuses
    steps:
      - decide: { node: assess, decision: correct, actor: handler, comment: The paint is listed twice. }
      - decide: { node: assess, decision: refuse, actor: handler }
    expect:
      result: { outcome: refused }

  - name: a loss below the excess pays nothing
    answers: { extract: { accidentDate: 2030-09-27, costs: [{ item: Mirror, amount: 120 }] } }
    steps:
      - decide: { node: assess, decision: accept, actor: handler }
    expect:
      result: { outcome: refused }
