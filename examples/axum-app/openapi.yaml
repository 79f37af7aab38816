openapi: 3.1.0
info: { title: Greeter, version: "1" }
servers: [{ url: /api }]
paths:
  /greetings/{number}:
    get:
      operationId: getGreeting
      summary: Greet the signed-in user
      parameters:
        - { name: number, in: path, required: true, schema: { type: integer } }
