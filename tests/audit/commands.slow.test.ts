import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packageFile } from '#infra/package-file';
import { NoteSigner } from '../../services/evidence/note-signer.ts';
import { checkpointOf, linesOf, resumed, signer, suspended } from '../evidence/ledgers.ts';
import { referenceTree } from '../evidence/reference.ts';
import { ok } from '../support/api.ts';
import { scratchFolder } from '../support/backend.ts';
import { cli, exec } from '../support/process.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice({ worker: false });
const CLI = packageFile('dist/cli.js');

/** The run that the manual speaks of. */
async function settleReturns() {
  const tenant = await sluice.tenant({
    rules: [
      { id: 'refunds', allow: 'shop.refund', when: { 'args.amount': { lte: 100 } }, otherwise: 'ask' },
      { id: 'nothing-huge', deny: 'shop.refund', when: { 'args.amount': { gt: 5000 } } },
    ],
  });
  const [maya, bo] = [await tenant.person('member', 'maya'), await tenant.person('approver', 'bo')];
  const auditor = await tenant.person('auditor');
  const answer = { raw: '{"refund":9007199254740993}' };
  tenant.upstream.answer = () => answer;
  const run = await tenant.run({ request: 'Settle the open returns.' }, maya);
  await ok(run.call('shop.refund', { to: 'Ana@example.com', amount: 20 }));
  const { id, approvalId } = await ok(run.call('shop.refund', { to: 'ana@example.com', amount: 250 }));
  await ok(tenant.vote(bo, approvalId, 'approve', 'The parcel was lost.'));
  await ok(run.get(`/v1/effects/${id}?wait=20`));
  await run.call('shop.refund', { to: 'ana@example.com', amount: 9000 });

  const release = tenant.upstream.hold();
  const flying = (await run.child()).call('shop.refund', { to: '=HYPERLINK(A1)', amount: 1 });
  await expect.poll(() => tenant.upstream.calls.length).toBe(3);
  await ok(run.cancel(bo));
  await run.call('shop.refund', { to: 'cy@example.com', amount: 2 });
  release(answer);
  await flying;
  return { tenant, run, auditor };
}

/** What differs from one run to the next, or with the number of built-in connectors. */
const general = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|run_\w{24}|sluice\/[\w-]+\+[\w+/]{53}|(?<=\d-)[0-9a-f]{16}/g, '#')
    .replace(/(?<=\(event |of the |[Ff]rom |first |Consistent: )\d+(?=\)| events)|^\d+(?=,)/gm, '#')
    .replace(/\r|\ufeff/g, '');

test("the manual's transcripts are what the commands print", async () => {
  const { tenant, run, auditor } = await settleReturns();
  const [denial] = await tenant.operator.get('/v1/evidence/events?verdict=denied').then(({ body }) => body.items);
  const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
  const cwd = scratchFolder();
  const blocks = [...readFileSync('docs/auditing.md', 'utf8').matchAll(/```console\n(.*?)```/gs)];
  expect(blocks.length).toBeGreaterThan(6);

  for (const [at, [, block]] of blocks.entries()) {
    if (at === blocks.length - 1) {
      await tenant.reapply((file) => Object.assign(file, { retention: { payloads: '1s' } }));
      await expect.poll(async () => (await run.view()).request).toBe('');
    }
    for (const step of block.split(/^\$ /m).slice(1)) {
      const [, written, printed] = /(.*)\n([\s\S]*)/.exec(step);
      const command = written
        .replace('2027-03-01', day(-1))
        .replace('2027-04-01', day(2))
        .replace(/run_\w+/, run.id)
        .replace('--cursor 21', `--cursor ${denial.seq}`)
        .replace(/sluice audit (?!verify)\w+/g, `$& --url ${sluice.url}`);
      const script = `sluice() { "${process.execPath}" "${CLI}" "$@"; }; ${command}`;
      const { code, stdout, stderr } = await exec('sh', ['-c', script], { cwd, env: { SLUICE_TOKEN: auditor.token } });
      const pattern = general(printed)
        .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
        .replace(/^…\n/gm, '(?:.*\\n)*?')
        .replaceAll('…', '.*');
      expect({ code, stderr }, written).toEqual({ code: 0, stderr: '' });
      expect(general(stdout).replaceAll(tenant.id, 'acme'), written).toMatch(new RegExp(`^${pattern}$`));
    }
  }
});

test('a followed feed outlasts a restart of the evidence service, and stops with its cursor saved', async () => {
  const tenant = await sluice.tenant();
  const { token } = await tenant.person('auditor');
  const file = join(scratchFolder(), 'my feed.cursor');
  writeFileSync(file, '\ufeff2\r\n');
  const args = ['audit', 'feed', '--url', sluice.url, '--cursor-file', file];
  const follower = spawn(process.execPath, [CLI, ...args, '--follow'], { env: { SLUICE_TOKEN: token } });
  onTestFinished(() => void follower.kill('SIGKILL'));
  const heard = { stdout: '', stderr: '' };
  for (const name in heard) follower[name].on('data', (text) => Object.assign(heard, { [name]: heard[name] + text }));
  await expect.poll(() => heard.stdout).toContain('the-auditor');

  await sluice.stop('evidence');
  await tenant.person('member', 'during');
  await expect.poll(() => heard.stderr).toContain('will go on');
  await sluice.start('evidence');
  await expect.poll(() => heard.stdout).toContain('during');
  follower.kill('SIGTERM');
  expect((await once(follower, 'close'))[0]).toBe(0);

  await tenant.person('member', 'after');
  const { stdout } = await cli(args, { env: { SLUICE_TOKEN: token } });
  const seqs = (heard.stdout + stdout).match(/(?<="seq":)\d+/g).map(Number);
  expect(seqs).toEqual((await tenant.events()).map(({ seq }) => seq).slice(2, -1));
});

/** A server that can show any history. Its proofs are honest for the history that it shows. */
async function watched(events) {
  const ledger = { events, by: signer, status: 200 };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://ledger');
    const lines = linesOf(ledger.events);
    const { type, cursor, from } = Object.fromEntries(searchParams);
    const answers = {
      checkpoint: () => ({
        checkpoint: checkpointOf(lines, ledger.by),
        size: lines.length,
        key: ledger.by.verifierKey,
      }),
      consistency: () => ({ proof: referenceTree(lines).consistency(Number(from)) }),
      events: () => ({
        items: lines.map((line) => JSON.parse(line)).filter((event) => event.type === type && event.seq >= cursor),
        nextCursor: null,
      }),
    };
    response.writeHead(ledger.status).end(JSON.stringify(answers[pathname.split('/').at(-1)]()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const file = join(scratchFolder(), 'acme.watch');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { SLUICE_TOKEN: 'token' };
  const watch = (...args) => cli(['audit', 'watch', file, '--url', url, '--tenant', 'acme', ...args], { env });
  const keep = (lines = linesOf(events)) => {
    const { verifierKey: key } = signer;
    const kept = { checkpoint: checkpointOf(lines), size: lines.length, key, firstKey: key };
    writeFileSync(file, JSON.stringify({ ...kept, provedAt: new Date(Date.now() - 3_600_000) }));
    return kept;
  };
  return { ledger, file, watch, kept: keep() };
}

const history = [suspended, resumed, suspended];
const next = new NoteSigner('sluice/acme', Buffer.alloc(32, 2));
const rotation = (by) => ({
  type: 'ledger.key_rotated',
  actor: 'op',
  previousKey: signer.verifierKey,
  key: next.verifierKey,
  handover: by.sign(`sluice:v1:ledger-key-handover\nsluice/acme\n${next.verifierKey}\n`),
});
const restored = { type: 'tenant.restored', actor: 'op', backupTime: '2030-01-01T00:00:00Z' };

test.for([
  ['rolled back: it had 3', { events: history.slice(0, 2) }],
  ['rewritten', { events: [suspended, suspended, suspended] }],
  ['rewritten', { events: [resumed, resumed, suspended, resumed, suspended] }],
  ['records a restore', { events: [...history, restored] }],
  ['not signed by the trusted key', { events: [...history, resumed], by: next }],
  ['handover is not signed', { events: [...history, rotation(next)], by: next }],
])('a watcher sounds the alarm, and keeps both checkpoints: %s', async ([words, shown]) => {
  const { ledger, file, watch, kept } = await watched(history);
  Object.assign(ledger, shown);
  const { code, stderr } = await watch();
  const offered = checkpointOf(linesOf(ledger.events), ledger.by);
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  for (const note of [kept.checkpoint, offered]) expect(stderr).toContain(note.split('\n')[2]);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ ...kept, alarm: { checkpoint: offered } });
});

test('a watcher follows a rotation, bears an outage but not a silence, and never forgets', async () => {
  const { ledger, file, watch } = await watched(history);
  ledger.status = 503;
  expect(await watch('--once')).toMatchObject({ code: 0, stderr: expect.stringContaining('Nothing has been proved') });
  expect((await watch('--max-silence', '30m')).code).toBe(3);

  Object.assign(ledger, { status: 200, events: [...history, rotation(signer), resumed], by: next });
  expect(await watch('--once')).toMatchObject({ code: 0, stdout: expect.stringContaining(next.verifierKey) });

  const { events } = ledger;
  Object.assign(ledger, { events: history, by: signer });
  expect((await watch('--once')).code).toBe(2);
  Object.assign(ledger, { events, by: next });
  expect((await watch('--once')).code).toBe(2);

  writeFileSync(file, '');
  expect(await watch('--once')).toMatchObject({ code: 1, stderr: expect.stringContaining('damaged') });
});
