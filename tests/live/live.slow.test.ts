import { describe } from 'vitest';
import { useSluice } from '../support/sluice.ts';
import { pushTests } from './parts/push.ts';
import { socketTests } from './parts/socket.ts';
import { stopTests } from './parts/stops.ts';
import { usePushService } from './push-service.ts';

const { network, subscribe } = usePushService();
const sluice = useSluice({ network });

describe('/ws', () => socketTests(sluice));
describe('stops', () => stopTests(sluice));
describe('Web Push', () => pushTests(sluice, subscribe));
