openapi: 3.1.0
info: { title: Policies, version: "1" }
paths:
  /policies/{policyNo}:
    get:
      operationId: getPolicy
      summary: A policy's holder, cover and account
      parameters:
        - { name: policyNo, in: path, required: true, schema: { type: string } }
      responses:
        "200": { description: The policy }
        "404": { description: There is no such policy }
