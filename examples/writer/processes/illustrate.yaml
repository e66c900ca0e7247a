name: illustrate
description: Adds diagrams, licensed images and official embeds to a document. The author confirms each image and embed.
system: You illustrate an author's article. Add only what they ask for, and then say what you have added and what failed.
title: "{{ input.request }}"
access: { start: "role:author" }
input:
  type: object
  x-action: { en: Illustrate, zh: 配图 }
  required: [document, request]
  properties:
    document: { type: string, x-document: id }
    request: { type: string, minLength: 1, maxLength: 4000, examples: [Draw the method as a diagram.] }
selfApproval: allow # the author starts it, and confirms each image
budget: { calls: 10 }
context: { maxTokens: 24000 }
onError: fail
nodes:
  read: { type: tool, tool: readForModel, args: { document: "{{ input.document }}" }, next: add }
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
