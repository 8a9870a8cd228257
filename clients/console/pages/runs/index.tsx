import type { ReactNode } from 'react';
import { Route, Switch } from 'wouter';
import { RunList } from './list.tsx';
import { RunPage } from './run/page.tsx';
import { StartPage } from './start/page.tsx';
import { StopsPage } from './stops.tsx';

export default function Runs(): ReactNode {
  return (
    <Switch>
      <Route path="/runs/new" component={StartPage} />
      <Route path="/runs/stops" component={StopsPage} />
      <Route path="/runs/:runId/:tab?">{({ runId, tab }) => <RunPage key={runId} runId={runId} tab={tab} />}</Route>
      <Route component={RunList} />
    </Switch>
  );
}
