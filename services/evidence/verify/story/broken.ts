import { Fault } from '#contracts/proof/fault';

type PromiseName =
  'NoBypass' | 'FailClosed' | 'EvidenceFirst' | 'AtMostOnce' | 'ApprovalBinds' | 'CancelFence' | 'Terminates';

export function broken(promise: PromiseName, how: string): Fault {
  return new Fault(`${promise} is broken: ${how}.`);
}

export function unbound(how: string): Fault {
  return broken('ApprovalBinds', how);
}
