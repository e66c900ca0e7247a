openapi: 3.0.3
info: { title: Bank, version: "1" }
servers: [{ url: /v2 }]
paths:
  /accounts/{id}/payments:
    parameters: [{ $ref: "#/components/parameters/Account" }]
    get:
      operationId: payments/list
      parameters:
        - { name: q, in: query, schema: { type: string, nullable: true } }
        - { name: tag, in: query, schema: { type: array, items: { type: string } } }
        - { name: ids, in: query, explode: false, schema: { type: array, items: { type: integer } } }
        - { name: range, in: query, style: deepObject, schema: { type: object } }
        - { name: more, in: query, schema: { type: object } }
        - { name: limit, in: query, schema: { type: integer, maximum: 100, default: 20 } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: key, in: query, required: true, schema: { type: string } }
    post:
      operationId: pay
      parameters: [{ name: X-Idempotency-Key, in: header, required: true, schema: { type: string, format: uuid } }]
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json: { schema: { $ref: "payment.yaml#/Payment" } }
  /accounts/{account}/payments/{id}:
    delete:
      parameters: [{ name: id, in: path, required: true, schema: { type: integer, format: int64 } }]
  /refunds:
    post:
      operationId: refund
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              properties: { payment: { type: string }, metadata: { type: object } }
  /receipts:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties: { note: { type: string }, file: { type: string, format: binary } }
components:
  parameters:
    Account: { name: id, in: path, required: true, schema: { type: string } }
  securitySchemes:
    key: { type: apiKey, in: query, name: key }
