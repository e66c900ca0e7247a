process: triage
input: { text: My gift card's code is not accepted. }
answers:
  classify: { team: technical }
scenarios:
  - name: a dispatcher sees every ticket at first, and their correction counts
    steps:
      - decide: { node: check, decision: correct, actor: dana, data: { team: billing } }
    expect:
      path: [classify, check, routed]
      result: { team: billing }

  - name: a dispatcher agrees
    steps:
      - decide: { node: check, decision: agree, actor: dana }
    expect:
      result: { team: technical }

  - name: once autonomy is earned, a ticket needs nobody
    unattended: [check]
    expect:
      status: completed
      result: { team: technical }
