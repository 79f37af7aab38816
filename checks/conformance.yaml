# The operations that the conformance suite's scenarios call by name, and a few for the other clients.
openapi: 3.1.0
info: { title: Conformance, version: "1" }
paths:
  /text: { get: { operationId: test_simple_text } }
  /image: { get: { operationId: test_image_content } }
  /audio: { get: { operationId: test_audio_content } }
  /blob: { get: { operationId: test_embedded_resource } }
  /error: { get: { operationId: test_error_handling } }
  /echo:
    post:
      operationId: echo
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Node" }
      responses:
        # Wrong on purpose: the reply is the request's body.
        200:
          description: A number.
          content:
            application/json:
              schema: { type: object, required: [sum], properties: { word: { type: integer } } }
components:
  schemas:
    Node:
      type: object
      properties:
        word: { type: string }
        anything: true
        nothing: false
        children: { type: array, items: { $ref: "#/components/schemas/Node" } }
