openapi: 3.1.0
info: { title: Pet shelter, version: "1" }
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the pets
      tags: [pets]
      parameters:
        - { name: kind, in: query, schema: { $ref: "#/components/schemas/Kind" } }
        - name: traits
          in: query
          description: Only the pets that have all of these.
          schema: { type: array, items: { type: string } }
      responses:
        200:
          description: The pets.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Resident" } }
    post:
      operationId: addPet
      summary: Add a pet
      description: The pet is up for adoption at once.
      tags: [pets]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Pet" }
  /pets/{id}:
    parameters: &id [{ name: id, in: path, required: true, schema: { type: integer } }]
    get: { operationId: getPet, summary: Get a pet, tags: [pets] }
    delete: { operationId: deletePet, summary: Delete a pet, tags: [pets] }
  /pets/{id}/photo:
    parameters: *id
    get: { operationId: getPhoto, summary: Get a pet's photo, tags: [photos] }
    put:
      operationId: putPhoto
      summary: Upload a photo
      tags: [photos]
      requestBody: { content: { image/png: {} } }
  /note:
    get:
      operationId: getNote
      summary: Get the note
      description: "<script>alert(1)</script>"
      parameters: [{ name: riddle, in: query, schema: { type: string, format: password } }]
  /staff:
    get: { operationId: listStaff, summary: List the people who work here }
components:
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: { type: string, description: What it answers to. }
        kind: { $ref: "#/components/schemas/Kind" }
        chip: { type: integer, description: The number on its microchip. }
        traits: { type: array, items: { type: string } }
    Kind: { type: string, enum: [cat, dog, rabbit] }
    Resident:
      type: object
      properties:
        id: { type: integer }
        name: { type: string, description: What it answers to. }
        kind: { $ref: "#/components/schemas/Kind" }
        keeper:
          type: object
          description: Who looks after it.
          properties: { name: { type: string }, phone: { type: string } }
