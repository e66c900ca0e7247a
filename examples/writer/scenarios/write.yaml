process: write
input: { topic: A cold kitchen }
answers:
  outline:
    title: A cold kitchen
    sections:
      - { role: opening, point: Clocks mislead, sources: [] }
      - { role: experience, point: A dense loaf, sources: ["experience:article-cold#b3"] }
      - { role: ending, point: Watch the dough, sources: [] }
  draft: "# A cold kitchen\n\nWatch the dough."
  rewrite: { edits: [{ op: replace, block: b2, markdown: Watch it. }] }
results:
  gather:
    brief: { topic: A cold kitchen, notes: "" }
    examples: []
    opinions: []
    experiences: [{ id: "experience:article-cold#b3", text: I baked a dense loaf. }]
    missing: []
  save: { document: d }
  apply: [{ version: 2 }, { version: 3 }]
  review: &good
    document: d
    version: 1
    hash: "0000000000000000000000000000000000000000000000000000000000000000"
    score: 1
    blocked: false
    findings: []
    selection: []
    blocks: []
scenarios:
  - name: a good draft needs no rewrite
    steps: &approved
      - decide: { node: approve, decision: approve, actor: author }
    expect:
      path: [gather, outline, approve, draft, save, review, done]
      result: { document: d, version: 1, score: 1 }
      modelCalls: 2

  - name: only the author decides, and may send the outline back or drop it
    steps:
      - { decide: { node: approve, decision: approve, actor: reader }, refused: FORBIDDEN }
      - decide: { node: approve, decision: revise, actor: author, comment: Shorter. }
      - decide: { node: approve, decision: reject, actor: author }
    expect: { path: [gather, outline, approve, outline, approve, dropped] }

  - name: an outline with an experience that has no source goes back to the model, and never to the author
    answers:
      outline:
        title: A cold kitchen
        sections:
          - { role: opening, point: Clocks mislead, sources: [] }
          - { role: experience, point: My years in Paris, sources: [brief] }
          - { role: ending, point: Watch the dough, sources: [] }
    expect: { error: INVALID_OUTPUT, path: [gather, outline], modelCalls: 3 }

  - name: a rewrite reaches 0.85, and a soft finding is a warning
    results:
      review:
        - &poor
          <<: *good
          score: 0.849
          findings: [{ gate: tone, severity: warn, block: b2, message: Too loud. }]
          selection: [b2]
        - { <<: *poor, version: 2, score: 0.85 }
    steps: *approved
    expect:
      status: completed_with_warnings
      path: [gather, outline, approve, draft, save, review, rewrite, apply, review, remarked]
      result: { version: 2, score: 0.85 }

  - name: after two rewrites a low score is a warning
    results: { review: [*poor, { <<: *poor, version: 2 }, { <<: *poor, version: 3 }] }
    steps: *approved
    expect:
      status: completed_with_warnings
      path: [gather, outline, approve, draft, save, review, rewrite, apply, review, rewrite, apply, review, short]
      modelCalls: 4

  - name: a high score does not make up for a blocking finding, and a rewrite cannot leave its selection
    answers: { rewrite: { edits: [{ op: delete, block: b1, markdown: "" }] } }
    results: { review: { <<: *poor, score: 0.9, blocked: true } }
    steps: *approved
    expect:
      status: completed_with_warnings
      path: [gather, outline, approve, draft, save, review, rewrite, review, rewrite, review, blocked]
      result: { version: 1, blocked: true }

  - name: the author's own edit stops the rewriting
    results:
      apply: { $error: It is at version 2., code: VERSION_CONFLICT }
      review: [*poor, { <<: *poor, version: 2 }]
    steps: *approved
    expect:
      status: completed_with_warnings
      path: [gather, outline, approve, draft, save, review, rewrite, apply, review, overtaken]
