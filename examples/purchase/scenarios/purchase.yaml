process: purchase
input: { request: Please buy 12 laptops from Northwind for 14400 in total. }
answers:
  extract: { vendor: Northwind, amount: 14400 }
  legal: Their warranty excludes batteries.
results:
  credit: { rating: A }
  order: { id: PO-1 }
scenarios:
  - name: a small purchase needs no review
    input: { request: Please buy a keyboard from Northwind for 80. }
    answers: { extract: { vendor: Northwind, amount: 80 } }
    expect:
      path: [extract, checks, legal, credit, checked, order, done]
      result: { order: PO-1, amount: 80 }

  - name: sent back once, then approved, with the legal answer reused
    answers:
      extract:
        - { vendor: Northwind, amount: 14400 }
        - { vendor: Northwind, amount: 12900 }
    steps:
      - decide: { node: review, decision: revise, actor: m1, comment: "The total after our discount is 12900." }
      - decide: { node: review, decision: approve, actor: m1 }
    expect:
      path:
        [extract, checks, legal, credit, checked, review, extract, checks, legal, credit, checked, review, order, done]
      result: { order: PO-1, amount: 12900 }
      modelCalls: 3

  - name: only finance decides, and may reject
    steps:
      - { decide: { node: review, decision: approve, actor: requester }, refused: FORBIDDEN }
      - decide: { node: review, decision: reject, actor: m1 }
    expect:
      path: [extract, checks, legal, credit, checked, review, refused]
      result: { order: null }
