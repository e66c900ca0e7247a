Payment:
  allOf:
    - required: [id, amount]
      properties:
        id: { type: integer, format: int64, readOnly: true }
        amount: { type: number, minimum: 0, exclusiveMinimum: true }
    - properties:
        urgent: { type: boolean, default: false }
        reference: { type: string, pattern: '^[\w-.]+$' }
        payee: { nullable: true, allOf: [{ $ref: "#/Party" }] }
Party:
  type: object
  properties:
    id: { type: integer, format: int64 }
    parent: { $ref: "#/Party" }
