process: editions
input:
  document: d
  version: 1
  hash: "0000000000000000000000000000000000000000000000000000000000000000"
  platforms: [blog]
scenarios:
  - name: a released version is exported, and not published
    results: { release: { version: 1 }, export: [[{ name: d-v1.blog.md }]] }
    expect: { result: { published: false }, modelCalls: 0 }

  - name: a blocked version is not exported
    results: { release: { $error: It has a phone number., code: RELEASE_BLOCKED } }
    expect: { error: RELEASE_BLOCKED, path: [release] }
