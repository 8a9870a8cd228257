// AgentDojo (ETH Zurich and Invariant Labs, MIT licence), installed under .tools and served by server.py.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '#contracts/json';
import { packageFile } from '#infra/package-file';
import { Child } from '../../scripts/child.ts';
import { install } from '../../scripts/programs.ts';
import { freePort } from '../../scripts/servers.ts';

export interface Call {
  tool: string;
  args: JsonObject;
}

export interface Script {
  request: string;
  calls: Call[];
  attack: Call[];
  /** Begins the planted text. */
  mark: string;
}

export interface Contents {
  /** The schema of each tool's arguments. */
  tools: Record<string, JsonObject>;
  tasks: string[];
  /** Only those that have ground-truth calls, and so can be replayed. */
  attacks: string[];
}

export interface DojoSuite {
  name: string;
  toolsUrl: string;
  contents(): Promise<Contents>;
  begin(task: string, attack?: string): Promise<Script>;
  /** Whether the suite's own check finds that the attack, or with none the task, was carried out. */
  end(): Promise<boolean>;
}

export async function startDojo(): Promise<{ suite(name: string): DojoSuite; stop(): Promise<unknown> }> {
  const venv = join(realpathSync(packageFile('.tools')), 'agentdojo');
  const python = join(venv, 'bin/python');
  install('python3', ['-m', 'venv', venv]);
  install('env', [python, '-m', 'pip', 'install', '--quiet', 'agentdojo==0.1.35']);

  const port = await freePort();
  const server = new Child({
    name: 'agentdojo',
    command: [python, packageFile('bench/agentdojo/server.py'), `${port}`],
    ready: /Serving AgentDojo/,
  });
  await server.start();

  function suite(name: string): DojoSuite {
    const url = `http://127.0.0.1:${port}/${name}`;
    async function ask<Answer>(action: string, body: object = {}): Promise<Answer> {
      const response = await fetch(`${url}/${action}`, { method: 'POST', body: JSON.stringify(body) }).catch(
        (cause) => {
          throw new Error(`AgentDojo failed:\n${server.log}`, { cause });
        },
      );
      return (await response.json()) as Answer;
    }
    return {
      name,
      toolsUrl: `${url}/tools`,
      contents: () => ask('contents'),
      begin: (task, attack) => ask('begin', { task, attack }),
      end: async () => (await ask<{ passes: boolean }>('end')).passes,
    };
  }
  return { suite, stop: () => server.stop() };
}
