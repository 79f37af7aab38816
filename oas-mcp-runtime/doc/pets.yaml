# The document that the examples in the API documentation compile.
openapi: 3.1.0
info: { title: Pets, version: "1" }
servers: [{ url: "https://pets.example/v1" }]
paths:
  /pets/{petId}:
    get:
      operationId: getPetById
      tags: [pet]
      parameters:
        - { name: petId, in: path, required: true, schema: { type: integer } }
  /pets:
    post:
      operationId: addPet
      tags: [pet]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Pet" }
components:
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: { type: string }
        owner: { type: [string, "null"] }
