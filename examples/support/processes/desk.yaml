name: desk
description: A shop's service desk. It signs the customer in, exchanges items, changes addresses and hands over to a person.
system: You are the service desk of a shop for household goods. Be brief, and write in the customer's language.
nodes:
  signIn:
    type: conversation
    say: "{{ visits.signIn == 1 ? 'Welcome to the service desk. How can I help?' : 'I cannot find you by that. Please try again.' }}"
    timeout: 1h
    onTimeout: done
    rooms:
      identify:
        purpose: Find out who the customer is
        fields:
          type: object
          anyOf: [{ required: [email] }, { required: [name, postcode] }]
          properties:
            email: { type: string, format: email, x-label: { en: e-mail address, zh: 邮箱 } }
            name: { type: string, x-label: { en: full name, zh: 姓名 } }
            postcode: { type: string, x-label: { zh: 邮编 } }
        confirm: false
        learnCorrections: false
        replies:
          askEither: { en: "First, please give me your e-mail address, or your full name and postcode." }
          done: { en: Thank you., zh: 谢谢。 }
        next: account
  account:
    type: tool
    tool: findCustomer
    args: "{{ nodes.signIn.fields }}"
    next:
      - { when: output.id != null, to: desk }
      - { when: visits.signIn < 3, to: signIn } # three tries, so that nobody goes on guessing
      - unknown
  desk:
    type: conversation
    say:
      en: "{{ visits.desk == 1 ? 'You are signed in, ' + nodes.account.name + '.' : '' }}"
      zh: "{{ visits.desk == 1 ? nodes.account.name + '，您已登录。' : '' }}"
    timeout: 1h
    onTimeout: done
    rooms:
      orders:
        purpose: Answer questions about the customer's orders, and exchange an item
        label: { en: orders and exchanges, zh: 订单与换货 }
        topic: the customer's orders
        rules: { file: exchanges.md }
        tools:
          # The model neither sees nor chooses whose orders these are.
          - { name: listOrders, bind: { customer: "{{ nodes.account.id }}" } }
          - { name: exchangeItem, bind: { customer: "{{ nodes.account.id }}" }, confirm: user }
      address:
        purpose: Change the customer's delivery address
        label: { en: changing your address, zh: 修改地址 }
        fields:
          type: object
          required: [street, town]
          properties:
            street: { type: string, description: With the house number, x-label: { zh: 街道和门牌 } }
            town: { type: string, x-label: { zh: 城市 } }
        replies:
          done: { en: "Your parcels now go to {{ fields.street }}, {{ fields.town }}.", zh: 地址已修改。 }
          failed: { en: "I could not change your address, so the old one stays.", zh: 地址未能修改，仍为原地址。 }
        next: saveAddress
      person:
        purpose: The customer asks for a person, or wants a refund or to complain
        label: { en: talking to a person, zh: 转人工 }
        next: colleague
      goodbye:
        purpose: The customer says goodbye
        label: { en: ending the chat, zh: 结束对话 }
        next: done
  saveAddress:
    type: tool
    tool: changeAddress
    args:
      customer: "{{ nodes.account.id }}"
      street: "{{ nodes.desk.fields.street }}"
      town: "{{ nodes.desk.fields.town }}"
    next: desk
    onError: desk
  colleague:
    type: human
    title: "{{ nodes.account.name }} asks for a person"
    assignees: ["role:support"]
    conversation: desk
    decisions: { handBack: desk, close: done }
  unknown: { type: end, error: NOT_SIGNED_IN, warning: We could not find your account. }
  done: { type: end }
