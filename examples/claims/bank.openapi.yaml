openapi: 3.1.0
info: { title: Payments, version: "1" }
paths:
  /payments:
    post:
      operationId: createPayment
      summary: Sends money. A webhook says when it has arrived
      parameters:
        - { name: Idempotency-Key, in: header, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [iban, amount, reference]
              properties:
                iban: { type: string }
                amount: { type: number, exclusiveMinimum: 0, multipleOf: 0.01 }
                reference: { type: string }
      responses:
        "201": { description: The payment with its id }
