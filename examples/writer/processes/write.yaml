name: write
description: Writes a draft in the author's voice, from an outline that the author approves. It releases nothing.
system: >-
  You write for one author, in their voice and in the language of their topic. The context pack has their style, and
  examples to learn the voice from but not to copy. Tell only experiences that the pack's `experiences` or `brief` hold,
  close to their wording, and give only figures that the pack holds. Where the pack says that something is missing, do
  without it.
title: "{{ input.topic }}"
access: { start: "role:author" }
input:
  type: object
  x-action: { en: Ask for a draft, zh: 请求初稿 }
  required: [topic]
  properties:
    topic: { type: string, minLength: 1, maxLength: 500 }
    notes: { type: string, maxLength: 20000, description: Facts and experiences for this article. }
selfApproval: allow # the author starts it, and approves the outline
budget: { calls: 20 }
context: { maxTokens: 24000 } # the pack's 12,000, a draft, and the answer
onError: fail
vars: { written: { initial: 1 } } # the last version that this instance wrote
nodes:
  gather:
    type: tool
    tool: gatherContext
    args: { topic: "{{ input.topic }}", notes: "{{ input.?notes.orValue('') }}" }
    next: outline
  outline:
    type: agent
    knowledge: { limit: 0 } # Memories come by the pack alone.
    reads: [nodes.gather]
    prompt: >-
      Outline an article on the topic of the brief, in three to six sections. Give each section's point in a few words of
      your own, and copy nothing from `examples`. A section with the role "experience" must list its sources: ids from the
      pack's `experiences`, which begin with "experience:", or "brief" if the notes tell it.
    output:
      type: object
      required: [title, sections]
      properties:
        title: { type: string }
        sections:
          type: array
          minItems: 3
          maxItems: 6
          items:
            type: object
            required: [role, point, sources]
            properties:
              role: { enum: [opening, argument, experience, transition, case, ending] }
              point: { type: string }
              sources: { type: array, items: { type: string } }
    check:
      that: >-
        output.sections.all(section, section.role != "experience" || size(section.sources) > 0 && section.sources.all(id,
        id == "brief" && nodes.gather.brief.notes != "" || nodes.gather.experiences.exists(told, told.id == id)))
      message: >-
        A section with the role "experience" has no source, or one that is no id from `experiences`. Give it such an id, or
        another role.
    set:
      # For the author, who is shown each experience itself and not its id.
      outline:
        title: "{{ output.title }}"
        sections: >-
          {{ output.sections.map(section, section.point + nodes.gather.experiences.filter(told, told.id in
          section.sources).map(told, " (from: “" + told.text + "”)").join("")) }}
    next: approve
  approve:
    type: human
    title: Write the article from this outline?
    assignees: ["role:author"]
    show: [vars.outline, nodes.gather.missing]
    decisions: { approve: draft, revise: { back: outline }, reject: dropped }
  draft:
    type: agent
    knowledge: { limit: 0 }
    reads: [nodes.gather, nodes.outline, nodes.approve.comment]
    prompt: Write the article from the outline. Answer with Markdown alone, without images or HTML.
    check: { that: 'output.trim().startsWith("# ")', message: 'Begin with the title, as "# Title".' }
    next: save
  save:
    type: tool
    tool: createDocument
    args:
      folder: drafts
      markdown: "{{ nodes.draft }}"
      sources: >-
        {{ [{"id": "brief", "text": nodes.gather.brief.topic + "\n" + nodes.gather.brief.notes}] + (nodes.gather.experiences
        + nodes.gather.opinions + nodes.gather.examples).map(one, {"id": one.id, "text": one.text}) }}
    next: review
  review:
    type: tool
    tool: reviewDraft
    args: { document: "{{ nodes.save.document }}" }
    set:
      outcome:
        document: "{{ output.document }}"
        version: "{{ output.version }}"
        score: "{{ output.score }}"
        blocked: "{{ output.blocked }}"
        findings: "{{ output.findings }}"
    next:
      - { when: "output.score >= 0.85 && size(output.findings) == 0", to: done }
      - { when: "output.score >= 0.85 && !output.blocked", to: remarked }
      # A version that this instance did not write is the author's, and no model rewrites that unasked.
      - { when: "output.version != vars.written", to: overtaken }
      - { when: "visits.rewrite < 2 && size(output.selection) > 0", to: rewrite }
      - { when: output.blocked, to: blocked }
      - { to: short }
  rewrite:
    type: agent
    knowledge: { limit: 0 }
    reads: [nodes.gather, nodes.review.blocks, nodes.review.findings, nodes.review.selection]
    prompt: Mend the findings. Change only blocks of the selection, name each once at most, and keep what is not at fault.
    output:
      type: object
      required: [edits]
      properties:
        edits:
          type: array
          minItems: 1
          items:
            type: object
            required: [op, block, markdown]
            additionalProperties: false
            properties:
              op: { enum: [replace, insertBefore, insertAfter, delete] }
              block: { type: string }
              markdown: { type: string, description: Empty for a delete. }
    check:
      that: >-
        output.edits.all(edit, edit.block in nodes.review.selection &&
        output.edits.exists_one(other, other.block == edit.block))
      message: Name only blocks of the selection, and each once.
    onError: review # The draft is there, so a failed rewrite only uses up its turn.
    next: apply
  apply:
    type: tool
    tool: patchDocument
    args:
      document: "{{ nodes.review.document }}"
      base: { version: "{{ nodes.review.version }}", hash: "{{ nodes.review.hash }}" }
      selection: "{{ nodes.review.selection }}"
      edits: "{{ nodes.rewrite.edits }}"
    set: { written: "{{ output.version }}" }
    onError: review
    next: review
  done: { type: end, result: "{{ vars.outcome }}" }
  remarked: { type: end, result: "{{ vars.outcome }}", warning: The draft has findings that do not block it. }
  short:
    { type: end, result: "{{ vars.outcome }}", warning: "The draft scores {{ nodes.review.score }}, short of 0.85." }
  blocked:
    { type: end, result: "{{ vars.outcome }}", warning: The draft cannot be released until its findings are mended. }
  overtaken:
    {
      type: end,
      result: "{{ vars.outcome }}",
      warning: "Somebody edited the draft meanwhile, so it was left as it is.",
    }
  dropped: { type: end, result: null }
