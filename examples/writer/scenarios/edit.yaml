process: edit
input: { document: d, message: Shorten it., selection: [b2] }
answers:
  answer: { reply: Done., edits: [{ op: replace, block: b2, markdown: Watch it. }] }
results:
  read:
    title: A cold kitchen
    version: 1
    hash: "0000000000000000000000000000000000000000000000000000000000000000"
    blocks: [{ id: b1, markdown: "# A cold kitchen" }, { id: b2, markdown: Watch the dough. }]
  gather: { style: [] }
  apply: { version: 2 }
  review: { findings: [] }
scenarios:
  - name: a request makes a version
    expect: { path: [read, gather, answer, apply, review, edited], result: { version: 2 }, modelCalls: 1 }

  - name: a question makes none
    input: { document: d, message: "Is it too long?" }
    answers: { answer: { reply: No., edits: [] } }
    expect: { path: [read, gather, answer, answered], result: { reply: No., version: null } }

  - name: edits that change nothing make none either
    results: { apply: { version: 1, unchanged: true } }
    expect: { path: [read, gather, answer, apply, answered], result: { version: null } }

  - name: with nothing selected, edits are not applied
    input: { document: d, message: "Is it too long?", selection: [] }
    expect: { path: [read, gather, answer, answered], result: { version: null } }

  - name: a refused patch gets a second try, and findings are a warning
    results:
      apply: [{ $error: There is no such block., code: INVALID_PATCH }, { version: 2 }]
      review: { findings: [{ gate: tone, severity: warn, block: b2, message: Too loud. }] }
    expect:
      status: completed_with_warnings
      path: [read, gather, answer, apply, refused, answer, apply, review, remarked]

  - name: it gets no third
    results: { apply: { $error: There is no such block., code: INVALID_PATCH } }
    expect: { error: INVALID_PATCH, modelCalls: 2 }

  - name: unusable answers stop at the budget of two calls
    answers: { answer: Sure! }
    steps:
      - decide: { node: answer, decision: fail, actor: author }
    expect: { error: BUDGET_EXCEEDED, modelCalls: 2 }

  - name: a write in between is a conflict
    results: { apply: { $error: It is at version 2., code: VERSION_CONFLICT } }
    expect: { error: VERSION_CONFLICT, path: [read, gather, answer, apply, refused, conflict] }
