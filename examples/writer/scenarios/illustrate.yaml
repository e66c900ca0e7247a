process: illustrate
input: { document: d, request: Add a diagram and the talk. }
results:
  read: { blocks: [{ id: b1, markdown: "# A cold kitchen" }] }
  addDiagram: { version: 2 }
scenarios:
  - name: a diagram needs no confirmation
    answers:
      add:
        - $reply: { toolCalls: [{ name: addDiagram, arguments: { after: b1, source: "graph LR\nA --> B" } }] }
        - Added.
    expect: { path: [read, add, done], result: { reply: Added. } }

  - name: an embed waits for the author
    answers:
      add:
        $reply: { toolCalls: [{ name: addEmbed, arguments: { after: b1, page: "https://video.example/1" } }] }
    expect: { tasks: [add] }

  - name: an image waits for the author, who may refuse it
    answers:
      add:
        - $reply:
            toolCalls:
              [{ name: addImage, arguments: { after: b1, id: i1, page: "https://photos.example/1", alt: A loaf } }]
        - Left out.
    steps:
      - { decide: { node: add, decision: approve, actor: reader }, refused: FORBIDDEN }
      - decide: { node: add, decision: reject, actor: author }
    expect: { result: { reply: Left out. } }
