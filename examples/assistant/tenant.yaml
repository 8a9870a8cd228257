# An assistant that keeps notes in your workspace. It needs only a model that can call tools.
#
#   ollama pull qwen3:8b
#   sluice up --config examples/assistant/tenant.yaml
#   sluice run --agent assistant "Write up today's meeting: Ana ships the invoice fix by Friday."
tenant: assistant

models:
  main: { protocol: ollama, model: "qwen3:8b" }
  # Or a hosted one (openai, anthropic or gemini), with its key given to: sluice secret set --tenant assistant model-key
  # main: { protocol: anthropic, model: claude-sonnet-4-5, apiKey: "${secret:model-key}" }

skills:
  meeting-notes: ./skills/meeting-notes

agents:
  assistant:
    description: Keeps notes, and answers from them.
    model: main
    instructions: You keep the user's notes as Markdown files. Remember their lasting preferences. Answer briefly.
    tools: ["files.*", "memory.*"]
    skills: [meeting-notes]
    agents: [librarian]
    maxTurns: 20
  librarian:
    description: Searches all the notes to answer one question.
    model: main
    instructions: List the files, read those that may matter, and answer with the path of each that you used.
    tools: [files.list, files.read]

covenant:
  rules:
    - { id: think, allow: "model.*" }
    - { id: notes, allow: [files.list, files.read, files.write, "memory.*"] }
    - { id: deleting, ask: files.delete, approvers: { roles: [owner, admin] } }
