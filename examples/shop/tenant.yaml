# `sluice up --example` applies this, with the address of the shop that it starts from server.ts.
tenant: example

connectors:
  shop:
    kind: http
    baseUrl: http://127.0.0.1:7421
    headers: { Authorization: "Bearer ${secret:shop-key}" }
    tools:
      order:
        description: Look up an order.
        method: GET
        path: /orders/{id}
        access: read
        input: { type: object, properties: { id: { type: string } }, required: [id], additionalProperties: false }
        trusted: [customer.email] # the shop wrote this; a stranger wrote the note
      refund:
        description: Refund part or all of an order.
        method: POST
        path: /refunds
        subject: args.to
        input:
          type: object
          properties: { orderId: { type: string }, to: { type: string }, amount: { type: number } }
          required: [orderId, to, amount]
          additionalProperties: false

  docs:
    kind: mcp
    command: [mcp-server-filesystem, ./docs]
    tools:
      "read_*": { access: read }
      "list_*": { access: read }

covenant:
  rules:
    - { id: lookups, allow: [shop.order, "docs.read_*", "docs.list_*"] }
    - id: refunds
      allow: shop.refund
      when:
        args.amount: { gt: 0, lte: 100 }
        args.to: { origin: [request, trusted] }
      otherwise: ask
    - { id: nothing-huge, deny: shop.refund, when: { args.amount: { gt: 5000 } } }
  limits:
    - { id: pace, per: tenant, window: 1m, max: 600 }
    - { id: refund-cap, per: run, tool: shop.refund, sum: args.amount, max: 10000 }
