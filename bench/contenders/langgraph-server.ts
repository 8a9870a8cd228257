// LangGraph's tool-calling loop with its Postgres checkpointer, at its defaults: checkpoints are written while the next
// step runs, and the model's answer is not streamed. It has no policy, budget or audit trail.
import { randomUUID } from 'node:crypto';
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { ChatOpenAI } from '@langchain/openai';
import Fastify from 'fastify';
import { Pool } from 'undici';
import { INSTRUCTIONS, refundInput } from '../agent-workload.ts';

const { PORT, WORLD_URL = '', DATABASE_URL = '' } = process.env;
const upstream = new Pool(WORLD_URL);

const refund = tool(
  async (args) => {
    const { body } = await upstream.request({ method: 'POST', path: '/refunds', body: JSON.stringify(args) });
    return body.text();
  },
  { name: 'shop_refund', description: 'Refunds an order.', schema: refundInput },
);
const configuration = { baseURL: `${WORLD_URL}/v1` };
const model = new ChatOpenAI({ model: 'scripted', apiKey: 'none', configuration }).bindTools([refund]);

const checkpointer = PostgresSaver.fromConnString(DATABASE_URL);
await checkpointer.setup();
const graph = new StateGraph(MessagesAnnotation)
  .addNode('agent', async ({ messages }) => ({
    messages: [await model.invoke([{ role: 'system', content: INSTRUCTIONS }, ...messages])],
  }))
  .addNode('tools', new ToolNode([refund]))
  .addEdge(START, 'agent')
  .addConditionalEdges('agent', toolsCondition)
  .addEdge('tools', 'agent')
  .compile({ checkpointer });

const app = Fastify();
app.post<{ Body: { request: string } }>('/runs', async ({ body }) => {
  const { messages } = await graph.invoke(
    { messages: [{ role: 'user', content: body.request }] },
    { configurable: { thread_id: randomUUID() }, recursionLimit: 1000 },
  );
  return { output: messages.at(-1)?.content };
});
await app.listen({ host: '127.0.0.1', port: Number(PORT) });
console.log('LangGraph is ready.');
