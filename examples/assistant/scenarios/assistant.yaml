process: assistant
results:
  book: { id: E-1 }
scenarios:
  - name: an expense is checked, corrected, confirmed and booked
    answers:
      chat:
        - { intent: bookkeeping }
        - { fields: { amount: -12, category: food } }
        - { fields: { amount: 12 } }
        - { fields: { amount: 21 } }
        - { confirmed: true }
        - { offTopic: true }
        - { intent: goodbye }
        - { topic: farewell, text: Goodbye! }
    steps:
      - { message: { actor: ann, text: I spent -12 on lunch }, reply: I cannot use that amount }
      - { message: { actor: ann, text: "12" }, reply: Is that right? }
      - { message: { actor: ann, text: "No, it was 21" }, reply: "amount: 21" }
      - { message: { actor: ann, text: "Yes" }, reply: Booked as }
      - { message: { actor: ann, text: Bye } }
    expect:
      path: [chat, book, chat, done]
      result: { entries: [{ amount: 21, category: food }] }

  - name: in Chinese, a poem interrupts an expense, which goes on days later
    answers:
      chat:
        - { intent: bookkeeping }
        - { fields: { category: travel } }
        - { offTopic: true }
        - { intent: poems }
        - { topic: 秋天, text: "叶落无声，\n雁过长空。\n一盏清茶，\n半窗秋风。" }
        - { offTopic: true }
        - { intent: bookkeeping }
        - { fields: { amount: 35 } }
        - { confirmed: true }
    steps:
      - { message: { actor: li, text: 记一笔打车的账 }, reply: 花了多少钱？ }
      - { message: { actor: li, text: 先写一首关于秋天的诗 }, reply: 秋 }
      - wait: 3d
      - { message: { actor: li, text: 那次花了35元 }, reply: 金额：35 }
      - { message: { actor: li, text: 对 }, reply: 已入账 }
      - wait: 30d
    expect:
      path: [chat, book, chat, done]
      result: { entries: [{ amount: 35, category: travel }] }

  - name: a poem that never fits its form ends in the fixed reply
    answers:
      chat: [{ intent: poems }, { topic: rain, text: Only one line. }]
    steps:
      - { message: { actor: ann, text: Write a poem about rain }, reply: No poem comes to me }
    expect: { status: running, warnings: [INVALID_OUTPUT], modelCalls: 4 }
