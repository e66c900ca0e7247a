process: expense_claim
results:
  pay_out: { paid: true }
scenarios:
  - name: a claim is revised, approved by the lane's role alone, and paid
    steps:
      - decide: { node: file_the_claim, decision: done, actor: eve }
      - decide: { node: review, decision: revise, actor: lee }
      - decide: { node: file_the_claim, decision: done, actor: eve }
      - { decide: { node: review, decision: approve, actor: eve }, refused: FORBIDDEN }
      - decide: { node: review, decision: approve, actor: lee }
      - decide: { node: archive_receipts, decision: done, actor: ada }
    expect:
      path: [file_the_claim, review, file_the_claim, review, settle, pay_out, archive_receipts, settled, paid]

  - name: a claim that nobody reviews lapses after two weeks
    steps:
      - decide: { node: file_the_claim, decision: done, actor: eve }
      - wait: 14d
    expect: { path: [file_the_claim, review, lapsed] }
