name: import
description: Learns the author's style, opinions and experiences from their articles. It calls no model.
title: "Articles to import: {{ size(input.articles) }}"
access: { start: "role:admin" } # It changes knowledge, which only admins may.
input:
  type: object
  x-action: { en: Import articles, zh: 导入文章 }
  required: [articles]
  properties:
    articles:
      type: array
      description: Markdown or HTML files.
      minItems: 1
      maxItems: 200
      items: { type: object, required: [$file] }
    private: { type: boolean, title: Never show them to a model, default: false }
onError: fail
nodes:
  store:
    type: tool
    tool: importUploads
    args: { uploads: "{{ input.articles }}", private: "{{ input.private }}" }
    next: done
  done: { type: end, result: "{{ nodes.store }}" }
