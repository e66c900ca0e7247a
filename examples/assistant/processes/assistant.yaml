name: assistant
description: Keeps books and writes poems, in Chinese and English.
system: You are a personal assistant. Write in the language that the user writes in.
nodes:
  chat:
    type: conversation
    say:
      en: "{{ nodes.book == null ? 'Hello! I can record an expense or write a poem. 你好！我可以记账，也可以写诗。' : 'Booked as ' + nodes.book.id + '.' }}"
      zh: "{{ nodes.book == null ? '' : '已入账，编号 ' + nodes.book.id + '。' }}"
    timeout: 30d
    onTimeout: done
    set: { entries: "{{ vars.entries + (output.room == 'bookkeeping' ? [output.fields] : []) }}" }
    rooms:
      bookkeeping:
        purpose: Record money that the user has spent
        label: { en: recording an expense, zh: 记账 }
        customer: "{{ instance.startedBy }}"
        fields:
          type: object
          required: [amount, category]
          properties:
            amount:
              type: number
              exclusiveMinimum: 0
              x-label: { zh: 金额 }
              x-ask: { en: How much was it?, zh: 花了多少钱？ }
            category:
              enum: [food, travel, home, other]
              x-label: { zh: 类别 }
              x-options: { food: { zh: 餐饮 }, travel: { zh: 交通 }, home: { zh: 居家 }, other: { zh: 其他 } }
              x-ask: { en: "Was it for food, travel, home or something else?", zh: 是餐饮、交通、居家，还是其他？ }
            date: { type: string, format: date, x-label: { zh: 日期 } }
        next: book
      poems:
        purpose: Write or revise a short poem
        label: { en: writing a poem, zh: 写诗 }
        customer: "{{ instance.startedBy }}"
        rules: Prefer concrete images to abstract words.
        topic: { about: "nature, seasons and daily life", format: four lines without a title, minLines: 4, maxLines: 4 }
        replies:
          fallback: { en: No poem comes to me. Shall we try another subject?, zh: 这首没写出来，换个题目试试？ }
      goodbye:
        purpose: End the conversation
        label: { en: saying goodbye, zh: 结束对话 }
        topic: { about: a farewell, maxLines: 1 }
        next: done
  book: { type: tool, tool: addEntry, args: "{{ nodes.chat.fields }}", next: chat }
  done: { type: end, result: { entries: "{{ vars.entries }}" } }
vars:
  entries: { initial: [] }
