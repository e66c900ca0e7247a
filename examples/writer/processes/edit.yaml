name: edit
description: Answers a question about a document, or changes it as asked. Only the selected blocks can change.
system: >-
  You edit for one author, in their voice. Answer a question without edits. For a request, change as little as it needs.
  Add only experiences and figures that the context pack holds, and leave the credits of images and embeds as they are.
title: "{{ input.message }}"
access: { start: "role:author" }
input:
  type: object
  x-action: { en: Ask for a change, zh: 请求修改 }
  required: [document, message]
  properties:
    document: { type: string, x-document: id }
    message: { type: string, minLength: 1, maxLength: 4000 }
    selection:
      type: array
      items: { type: string }
      description: "Block ids. Default: all. Empty: nothing may change."
      x-document: selection
    history:
      type: array
      maxItems: 20
      items: { type: object }
      description: The earlier turns of this chat.
      x-document: none
budget: { calls: 2 }
context: { maxTokens: 24000 }
onError: fail
nodes:
  read:
    type: tool
    tool: readForModel
    args: { document: "{{ input.document }}" }
    set: { selection: "{{ input.?selection.orValue(output.blocks.map(block, block.id)) }}" }
    next: gather
  gather:
    type: tool
    tool: gatherContext
    args: { topic: "{{ nodes.read.title == '' ? input.document : nodes.read.title }}", notes: "{{ input.message }}" }
    next: answer
  answer:
    type: agent
    knowledge: { limit: 0 } # Memories come by the pack alone.
    reads: [nodes.gather, nodes.read.blocks, vars.selection, vars.refusal, input.history]
    trusted: [input.message, input.history]
    prompt: >-
      Reply to the author. Edits may name only blocks of the selection, and each once. `refusal` says why your last edits
      were refused, if they were. The author says: {{ input.message }}
    output:
      type: object
      required: [reply, edits]
      properties:
        reply: { type: string }
        edits:
          type: array
          items:
            type: object
            required: [op, block, markdown]
            additionalProperties: false
            properties:
              op: { enum: [replace, insertBefore, insertAfter, delete] }
              block: { type: string }
              markdown: { type: string, description: Empty for a delete. }
    next:
      - { when: "size(output.edits) == 0 || size(vars.selection) == 0", to: answered }
      - { to: apply }
  apply:
    type: tool
    tool: patchDocument
    args:
      document: "{{ input.document }}"
      base: { version: "{{ nodes.read.version }}", hash: "{{ nodes.read.hash }}" }
      selection: "{{ vars.selection }}"
      edits: "{{ nodes.answer.edits }}"
    onError: refused
    next:
      - { when: "output.version == nodes.read.version", to: answered } # The edits changed nothing.
      - { to: review }
  refused:
    type: choice
    set: { refusal: "{{ error.message }}" }
    next:
      - { when: "error.code == 'INVALID_PATCH' && visits.answer < 2", to: answer }
      - { when: "error.code == 'VERSION_CONFLICT'", to: conflict }
      - { to: unchanged }
  review:
    type: tool
    tool: reviewDraft
    args: { document: "{{ input.document }}" }
    set:
      outcome:
        reply: "{{ nodes.answer.reply }}"
        version: "{{ nodes.apply.version }}"
        findings: "{{ output.findings }}"
    next:
      - { when: "size(output.findings) == 0", to: edited }
      - { to: remarked }
  answered: { type: end, result: { reply: "{{ nodes.answer.reply }}", version: null, findings: [] } }
  edited: { type: end, result: "{{ vars.outcome }}" }
  remarked: { type: end, result: "{{ vars.outcome }}", warning: The edited version has findings. }
  conflict: { type: end, error: VERSION_CONFLICT, warning: "{{ vars.refusal }}" }
  unchanged: { type: end, error: INVALID_PATCH, warning: "{{ vars.refusal }}" }
