import type { GenerateArgs, Message, Part } from '#contracts/models';
import { planLimits } from '#contracts/plan';
import { textPart } from '../loop/prompts.ts';
import { generate } from '../router/generate.ts';
import type { Read } from '../shaped.ts';
import { RunFailure, type Work } from '../work.ts';

export interface Question<Value> extends Pick<GenerateArgs, 'system' | 'schema'> {
  /** Finishes the sentence "The model gave no …". */
  wanted: string;
  model: string;
  content: Part[];
  streamed?: boolean;
  read(text: string, key: string): Read<Value> | Promise<Read<Value>>;
}

/** Asks a model that has no tools. If its answer will not do, it is told why and asked again, a few times. */
export async function ask<Value>(work: Work, key: string, question: Question<Value>): Promise<Value> {
  const { wanted, model, system, schema, content, streamed, read } = question;
  const { agent } = work.task;
  const settings = { model, system, schema, temperature: agent?.temperature };
  let messages: Message[] = [{ role: 'user', content }];

  for (let repairs = 0; ; repairs++) {
    const attempt = `${key}/${repairs}`;
    const reply = await generate(work, attempt, { ...settings, messages }, { ...agent, streamed });
    const answer =
      reply.finish === 'length'
        ? { fault: 'Your answer was cut off at your output limit. Give all of it again, shorter.' }
        : await read(reply.text, attempt);
    if ('value' in answer) return answer.value;
    if (repairs === planLimits.repairs) {
      throw new RunFailure(`The model gave no ${wanted} in ${repairs + 1} tries. It was last told: ${answer.fault}`);
    }
    messages = [
      { role: 'user', content },
      { role: 'assistant', content: reply.content },
      { role: 'user', content: [textPart(answer.fault)] },
    ];
  }
}
