title: Support ticket
type: object
properties:
  summary: {type: string, maxLength: 120}
  priority: {enum: [low, normal, high, urgent]}
  topics:
    type: array
    items: {enum: [billing, login, shipping, performance, bug]}
    uniqueItems: true
    minItems: 1
  order_id: {type: [integer, "null"]}
required: [summary, priority, topics, order_id]
additionalProperties: false
