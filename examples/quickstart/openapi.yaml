openapi: 3.1.0
info: { title: Notes, version: "1" }
paths:
  /notes:
    post:
      operationId: addNote
      summary: Add a note
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: { type: string }
  /notes/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer, minimum: 0 } }
    get:
      operationId: getNote
      summary: Read a note
    delete:
      operationId: deleteNote
      summary: Delete a note
