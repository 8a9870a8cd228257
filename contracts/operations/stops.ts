import Type from 'typebox';
import { Nothing, Page, Strict } from '../shapes.ts';
import { StopTarget, StopView } from '../stops.ts';
import { byId, type Operation, Reason } from './operation.ts';

/** Like a cancel, these are decided without the policy service, so that they always work. */
export const stopOperations = {
  listStops: {
    summary: 'List the stops that stand, newest first',
    method: 'GET',
    path: '/v1/stops',
    action: 'cancel',
    response: Page(StopView),
  },
  addStop: {
    summary: 'Stop an agent, a workflow, an account, a tool or the whole tenant, at once. For admins',
    method: 'POST',
    path: '/v1/stops',
    action: 'cancel',
    body: Strict({ ...StopTarget.properties, reason: Reason }),
    status: 201,
    response: Strict({
      ...StopView.properties,
      /** The stop stands, but names nothing that the tenant has now, so it may be misspelt. */
      warning: Type.Optional(Type.String()),
    }),
  },
  liftStop: {
    summary: 'Lift a stop. For admins',
    method: 'DELETE',
    path: '/v1/stops/:id',
    action: 'cancel',
    params: byId,
    response: Nothing,
  },
} as const satisfies Record<string, Operation>;
