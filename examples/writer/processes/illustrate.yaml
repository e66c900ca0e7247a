name: illustrate
description: Adds diagrams, licensed images and official embeds to a document. The author confirms each image and embed.
system: You illustrate an author's article. Add only what they ask for, and then say what you have added and what failed.
input:
  type: object
  required: [document, request]
  properties: { document: { type: string }, request: { type: string, minLength: 1, maxLength: 4000 } }
selfApproval: allow # the author starts it, and confirms each image
budget: { calls: 10 }
context: { maxTokens: 24000 }
onError: fail
nodes:
  read: { type: tool, tool: readDocument, args: { document: "{{ input.document }}" }, next: add }
  add:
    type: agent
    knowledge: { limit: 0 } # It needs no memories.
    reads: [nodes.read.blocks]
    trusted: [input.request]
    prompt: "Illustrate the article. The author asks: {{ input.request }}"
    tools:
      - { name: diagrams, bind: { document: "{{ input.document }}" } }
      - { name: images, bind: { document: "{{ input.document }}" } }
      - { name: embeds, bind: { document: "{{ input.document }}" } }
    maxTurns: 8
    next: done
  done: { type: end, result: { reply: "{{ nodes.add }}" } }
