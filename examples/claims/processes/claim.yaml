name: claim
description: A motor claim, from the claimant's papers to the bank's word that the money has arrived.
system: You work for a motor insurer. Report only what the documents say.
key: "{{ input.claimNo }}"
title: "Claim {{ input.claimNo }}"
index: { policy: "{{ input.policyNo }}", payout: "{{ vars.payout }}" }
timeZone: Europe/Berlin
access: { start: "role:customer", view: "role:handler" }
input:
  type: object
  required: [claimNo, policyNo, files]
  properties:
    claimNo: { type: string }
    policyNo: { type: string }
    files: { type: array }
vars:
  lateFiles: { initial: [] }

on:
  withdraw: { from: "{{ instance.startedBy }}", until: pay, compensate: true, to: withdrawn }
  documents:
    from: "{{ instance.startedBy }}"
    until: pay
    max: 5
    set: { lateFiles: "{{ vars.lateFiles + message.data.files }}" }
    back: extract

nodes:
  extract:
    type: agent
    reads: []
    attach: [input.files, vars.lateFiles]
    prompt: Give the date of the accident, and each cost in the documents with its amount. Leave out totals.
    output:
      type: object
      required: [accidentDate, costs]
      properties:
        accidentDate: { type: string, format: date }
        costs:
          type: array
          items:
            type: object
            required: [item, amount]
            properties: { item: { type: string }, amount: { type: number, minimum: 0, multipleOf: 0.01 } }
    next: checks

  checks: { type: split, branches: { cover: policy, fraud: fraud }, join: checked }
  policy: { type: tool, tool: insurer_getPolicy, args: { policyNo: "{{ input.policyNo }}" }, next: checked }
  fraud:
    type: agent
    reads: [nodes.extract]
    attach: [input.files, vars.lateFiles]
    prompt: Do the costs fit the damage that the report describes? Rate the risk of fraud, and say why in one sentence.
    output:
      type: object
      required: [risk, reason]
      properties: { risk: { enum: [low, high] }, reason: { type: string } }
    next: checked
  checked:
    type: join
    set:
      payout: >-
        {{ round(math.least(sum(nodes.extract.costs.map(cost, cost.amount)), nodes.policy.limit) * nodes.policy.share
        - nodes.policy.excess, 2) }}
    next:
      - { when: nodes.policy.holder != instance.startedBy, to: refused }
      - { to: assess }

  assess:
    type: human
    title: "Assess claim {{ input.claimNo }}"
    assignees: "role:handler"
    show: [input.files, vars.lateFiles, nodes.extract, nodes.policy, nodes.fraud, vars.payout]
    decisions:
      accept: [{ when: vars.payout > 0, to: authority }, refused]
      correct: { back: extract }
      refuse: refused

  authority:
    type: table
    inputs: { payout: "{{ vars.payout }}", risk: "{{ nodes.fraud.risk }}" }
    rules: { file: authority.csv }
    next: sign
  sign:
    type: human
    title: 'Release {{ formatMoney(vars.payout, "en", "EUR") }}'
    assignees: "{{ [person(nodes.assess.by).manager, nodes.authority.secondSigner].filter(one, one != null).distinct() }}"
    exclude: "{{ nodes.assess.by }}"
    rule: sequence
    show: [vars.payout, nodes.policy.iban, nodes.fraud]
    remind: { after: 2bd }
    escalate: { after: 5bd, to: "role:director" }
    decisions: { release: pay, refuse: refused }

  pay:
    type: tool
    tool: bank_createPayment
    args: { iban: "{{ nodes.policy.iban }}", amount: "{{ vars.payout }}", reference: "{{ input.claimNo }}" }
    next: settled
  settled: { type: wait, message: paid, from: bank, match: message.data.payment == nodes.pay.id, next: done }

  done: { type: end, result: { outcome: paid, amount: "{{ vars.payout }}" } }
  refused: { type: end, result: { outcome: refused } }
  withdrawn: { type: end, result: { outcome: withdrawn } }
