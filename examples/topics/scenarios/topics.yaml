process: topics
input: { number: 1, topic: gift cards, text: My card's code is not accepted. }
answers:
  classify: { team: technical }
scenarios:
  - name: a person corrects the model on a new topic
    steps:
      - decide: { node: check, decision: correct, actor: dana, data: { team: billing } }
    expect:
      path: [trusted, classify, check, routed]
      result: { team: billing }

  - name: a rule that is not trusted yet only advises the model
    knowledge: [{ key: "team:gift cards", value: billing, confidence: 0.8 }]
    answers: { classify: { team: billing } }
    steps:
      - decide: { node: check, decision: agree, actor: dana }
    expect:
      path: [trusted, classify, check, routed]
      result: { team: billing }

  - name: a trusted rule needs neither the model nor a person
    knowledge: [{ key: "team:gift cards", value: billing, confidence: 0.85 }]
    expect:
      path: [trusted, routed]
      result: { team: billing }
      modelCalls: 0

  - name: a person checks every fifth ticket, and may find a trusted rule stale
    input: { number: 5, topic: gift cards, text: My card's code is not accepted. }
    knowledge: [{ key: "team:gift cards", value: billing, confidence: 1 }]
    steps:
      - decide: { node: check, decision: correct, actor: dana, data: { team: accounts } }
    expect:
      path: [trusted, check, routed]
      result: { team: accounts }
      modelCalls: 0
