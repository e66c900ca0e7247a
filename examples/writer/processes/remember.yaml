name: remember
description: Keeps an experience or an opinion of the author's, so that a draft may tell it.
access: { start: "role:admin" } # It changes knowledge, which only admins may.
input:
  type: object
  x-action: { en: Add a memory, zh: 添加记忆 }
  required: [kind, text]
  properties:
    kind: { enum: [experience, opinion], default: experience }
    text: { type: string, minLength: 1, maxLength: 1000 }
    private: { type: boolean, title: Never show it to a model, default: false }
onError: fail
nodes:
  keep:
    type: tool
    tool: keepMemory
    args: { kind: "{{ input.kind }}", text: "{{ input.text }}", private: "{{ input.private }}" }
    next: done
  done: { type: end, result: { reply: It is kept with your other memories under Knowledge. } }
