name: editions
description: Releases a version, and exports it for each platform. It publishes nothing, and calls no model.
input:
  type: object
  required: [document, version, hash, platforms]
  properties:
    document: { type: string }
    version: { type: integer }
    hash: { type: string }
    platforms: { type: array, minItems: 1, items: { enum: [blog, wechat, zhihu, xiaohongshu] } }
onError: fail
nodes:
  release:
    type: tool
    tool: releaseDocument
    args: { document: "{{ input.document }}", version: "{{ input.version }}", hash: "{{ input.hash }}" }
    next: export
  export:
    type: tool
    tool: exportEditions
    args: { document: "{{ input.document }}", version: "{{ input.version }}", platforms: "{{ input.platforms }}" }
    next: done
  done: { type: end, result: { published: false, files: "{{ nodes.export }}" } }
