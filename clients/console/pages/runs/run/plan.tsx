import { Bot, Hand, ListChecks, type LucideIcon, ScanText, Workflow, Wrench } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { StepView } from '#contracts/plan';
import { useApi } from '../../../data/api.ts';
import { Badge, StateBadge } from '../../../ui/badge.tsx';
import { counted } from '../../../ui/format.ts';
import { Card } from '../../../ui/page.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { Text } from '../../../ui/text.tsx';
import styles from './plan.module.css';
import { graphOf, pathOf } from './plan-layout.ts';

const KINDS: Record<StepView['kind'], [LucideIcon, string]> = {
  tool: [Wrench, 'A call'],
  approve: [Hand, 'Asks a person'],
  extract: [ScanText, 'Extracts a value'],
  agent: [Bot, 'An agent'],
  workflow: [Workflow, 'A workflow'],
  check: [ListChecks, 'A check'],
};
const IDLE = { PENDING: 'Not begun', SKIPPED: 'Skipped', BLOCKED: 'Blocked' };

function Step({
  step: { id, kind, name, description, state, waitsFor, effectIds, runIds, fault },
}: {
  step: StepView;
}): ReactNode {
  const [Icon, what] = KINDS[kind];
  const isIdle = state === 'PENDING' || state === 'SKIPPED' || state === 'BLOCKED';
  return (
    <li className={styles.step} data-step={id} data-state={isIdle ? 'idle' : state}>
      <div className="row spread">
        <strong className="row">
          <Icon />
          {id}
        </strong>
        {isIdle ? <Badge>{IDLE[state]}</Badge> : <StateBadge state={state} />}
      </div>
      <p className="quiet">
        {name ? (
          <code>
            <Text>{name}</Text>
          </code>
        ) : (
          what
        )}
        {effectIds.length > 1 && ` · ${counted(effectIds.length, 'call')}`}
        {waitsFor.length > 0 && ` · after ${waitsFor.join(', ')}`}
      </p>
      {description && (
        <p>
          <Text lines fold={140}>
            {description}
          </Text>
        </p>
      )}
      {fault && (
        <p className={isIdle ? 'quiet' : styles.fault}>
          <Text lines fold={140}>
            {fault}
          </Text>
        </p>
      )}
      {runIds.length > 0 && (
        <p className="row">
          {runIds.map((runId, at) => (
            <Link key={runId} href={`/runs/${runId}`}>
              Sub-run {runIds.length > 1 && at + 1}
            </Link>
          ))}
        </p>
      )}
    </li>
  );
}

/** The browser lays the steps out, at any width, and the edges are drawn to where they fell. */
function Graph({ steps }: { steps: StepView[] }): ReactNode {
  const graph = useRef<HTMLDivElement>(null);
  const [paths, setPaths] = useState<string[]>([]);
  const arrow = useId();
  useLayoutEffect(() => {
    const element = graph.current as HTMLElement;
    const { edges } = graphOf(steps);
    const boxOf = (id: string): HTMLElement => element.querySelector(`[data-step="${id}"]`) as HTMLElement;
    const boxes = steps.map(({ id }) => boxOf(id));
    const draw = (): void => setPaths(edges.map(([from, to]) => pathOf(boxOf(from), boxOf(to), boxes)));
    const observer = new ResizeObserver(draw);
    observer.observe(element);
    return () => observer.disconnect();
  }, [steps]);
  return (
    <div ref={graph} className={styles.graph}>
      <svg aria-hidden="true">
        <marker id={arrow} viewBox="0 0 6 6" refX="6" refY="3" markerWidth="4.5" markerHeight="4.5" orient="auto">
          <path d="M0 0 6 3 0 6z" />
        </marker>
        {paths.map((path) => (
          <path key={path} d={path} markerEnd={`url(#${arrow})`} />
        ))}
      </svg>
      {graphOf(steps).layers.map((layer) => (
        <ul key={layer[0]?.id}>
          {layer.map((step) => (
            <Step key={step.id} step={step} />
          ))}
        </ul>
      ))}
    </div>
  );
}

export function Plan({ runId }: { runId: string }): ReactNode {
  return (
    <Loaded query={useApi('getPlan', { params: { runId } }, { live: true })}>
      {({ steps, revision, author, state }) => (
        <Card
          title={`${counted(steps.length, 'step')}, ${author === 'agent' ? 'planned by the agent' : "from the tenant's file"}`}
          actions={
            <>
              {revision > 1 && <Badge>Revision {revision}</Badge>}
              {state === 'SUPERSEDED' && <Badge tone="warn">Being planned again</Badge>}
            </>
          }
        >
          <Graph steps={steps} />
        </Card>
      )}
    </Loaded>
  );
}
