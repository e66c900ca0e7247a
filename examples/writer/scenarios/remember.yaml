process: remember
scenarios:
  - name: a memory is kept without a model
    input: { kind: experience, text: I once ran a bakery by the sea. }
    results: { keep: "experience:told/1" }
    expect: { path: [keep, done], modelCalls: 0 }
