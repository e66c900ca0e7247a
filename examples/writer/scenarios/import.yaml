process: import
input:
  articles:
    - $file: /uploads/1/cold-kitchen.md
      mediaType: text/markdown
      size: 1
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
scenarios:
  - name: the author is told what became of each article
    results: { store: [[{ article: A cold kitchen, outcome: created }]] }
    expect: { result: [{ article: A cold kitchen, outcome: created }], modelCalls: 0 }

  - name: a bad file fails the import, and opens no incident
    results: { store: { $error: It has no paragraph of text., code: INVALID_INPUT } }
    expect: { error: INVALID_INPUT }
