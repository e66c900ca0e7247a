process: desk
actor: mara
results:
  account: { id: c1, name: Mara Lindqvist }
  listOrders: [[{ order: A-100, item: teapot, state: delivered, exchangeFor: [green teapot] }]]
  exchangeItem: { order: A-100, sent: green teapot, returnLabel: R-A-100 }
scenarios:
  - name: a wish is carried past the sign-in, and an exchange runs after a clear yes
    answers:
      signIn: [{ fields: {} }, { fields: { name: Mara Lindqvist } }, { fields: { postcode: "41107" } }]
      desk:
        - { intent: orders }
        - $reply: { toolCalls: [{ name: listOrders, arguments: {} }] }
        - { topic: orders, text: I can exchange your teapot for a green teapot. }
        - $reply: { toolCalls: [{ name: exchangeItem, arguments: { order: A-100, newItem: green teapot } }] }
        - { topic: orders, text: Your green teapot is on its way. }
        - { offTopic: true }
        - { intent: goodbye }
    steps:
      - { message: { actor: mara, text: I want to exchange my teapot }, reply: e-mail address }
      - { message: { actor: mara, text: I am Mara Lindqvist }, reply: What is the postcode? }
      - { message: { actor: mara, text: "41107" }, reply: green teapot }
      - { message: { actor: mara, text: I will take that one }, reply: Shall I go ahead? }
      - { message: { actor: mara, text: Maybe }, reply: Please answer yes or no. }
      - { message: { actor: mara, text: "Yes, please proceed." }, reply: on its way }
      - { message: { actor: mara, text: Bye } }
    expect: { path: [signIn, account, desk, done] }

  - name: a person takes over, and hands back with a note
    answers:
      signIn: { fields: { email: mara@example.com } }
      desk: { intent: person }
    steps:
      - { message: { actor: mara, text: mara@example.com }, reply: You are signed in }
      - { message: { actor: mara, text: Let me talk to a person }, reply: A colleague will take over }
      - { message: { actor: sam, text: "Hello, this is Sam." } }
      - { decide: { node: colleague, decision: handBack, actor: mara }, refused: FORBIDDEN }
      - { decide: { node: colleague, decision: handBack, actor: sam, comment: I have sent her a voucher. } }
      - { message: { actor: sam, text: One more thing }, refused: TASK_CLOSED }
    expect: { status: running, path: [signIn, account, desk, colleague, desk] }

  - name: a new address is reported only once it is saved
    answers:
      signIn: { fields: { email: mara@example.com } }
      desk:
        - { intent: address }
        - { fields: { street: PO Box 7, town: Lund } }
        - { confirmed: true }
        - { fields: { street: 4 Mill Lane, town: Lund } }
        - { confirmed: true }
    results:
      account: { id: c1, name: Mara Lindqvist }
      saveAddress: [{ $error: The carrier does not deliver to a PO box. }, { street: 4 Mill Lane, town: Lund }]
    steps:
      - { message: { actor: mara, text: mara@example.com } }
      - { message: { actor: mara, text: "My address is PO Box 7, Lund" }, reply: Is that right? }
      - { message: { actor: mara, text: "Yes" }, reply: the old one stays }
      - { message: { actor: mara, text: "Then 4 Mill Lane, Lund" }, reply: Is that right? }
      - { message: { actor: mara, text: "Yes, I confirm." }, reply: now go to 4 Mill Lane }
      - wait: 1h
    expect: { path: [signIn, account, desk, saveAddress, desk, saveAddress, desk, done] }

  - name: a person closes the conversation
    answers:
      signIn: { fields: { email: mara@example.com } }
      desk: { intent: person }
    steps:
      - { message: { actor: mara, text: mara@example.com } }
      - { message: { actor: mara, text: Let me talk to a person } }
      - { decide: { node: colleague, decision: close, actor: sam } }
    expect: { status: completed }

  - name: nobody gets a fourth try at signing in
    answers:
      signIn: { fields: { email: eve@example.com } }
    results:
      account: { id: null, name: null }
    steps:
      - { message: { actor: mara, text: eve@example.com }, reply: I cannot find you }
      - { message: { actor: mara, text: eve@example.com }, reply: I cannot find you }
      - { message: { actor: mara, text: eve@example.com } }
    expect: { status: failed, error: NOT_SIGNED_IN }

  - name: a visitor who says nothing is let go
    steps: [{ wait: 1h }]
    expect: { path: [signIn, done] }
