#!/usr/bin/env node
// The `sluice` command. What only some commands need is loaded only by them.
import { Command } from 'commander';
import { addAccessCommands } from '../clients/cli/access.ts';
import { addAdminCommands } from '../clients/cli/admin.ts';
import { addAgentCommands } from '../clients/cli/agents.ts';
import { addAllowanceCommands } from '../clients/cli/allowances.ts';
import { addApprovalCommands } from '../clients/cli/approvals.ts';
import { addConnectCommand } from '../clients/cli/connect.ts';
import { addEraseCommands } from '../clients/cli/erase.ts';
import { runCommand } from '../clients/cli/errors.ts';
import { addEvalCommands } from '../clients/cli/evals.ts';
import { addFileCommands } from '../clients/cli/files.ts';
import { arrangeHelp } from '../clients/cli/help.ts';
import { addInitCommand } from '../clients/cli/init.ts';
import { addMcpCommand } from '../clients/cli/mcp.ts';
import { addMemoryCommands } from '../clients/cli/memory.ts';
import { addModelCommands } from '../clients/cli/models.ts';
import { addPolicyCommands } from '../clients/cli/policy.ts';
import { addRunCommands } from '../clients/cli/runs.ts';
import { addStopCommands } from '../clients/cli/stops.ts';
import { addTuiCommand } from '../clients/cli/tui.ts';
import { addUpstreamCommands } from '../clients/cli/upstreams.ts';
import packageJson from '../package.json' with { type: 'json' };
import { addAuditGroup } from './audit-commands.ts';
import { addDoctorCommand } from './doctor.ts';
import { addRecoveryCommands } from './recovery-commands.ts';
import { addServerCommands } from './server-commands.ts';

const program = new Command('sluice').description(packageJson.description).version(packageJson.version);

addServerCommands(program);
addAccessCommands(program);
addRecoveryCommands(program);
addAdminCommands(program);
addRunCommands(program);
addApprovalCommands(program);
addMcpCommand(program);
addConnectCommand(program);
addAllowanceCommands(program);
addStopCommands(program);
addUpstreamCommands(program);
addInitCommand(program);
addFileCommands(program);
addModelCommands(program);
addAgentCommands(program);
addEvalCommands(program);
addMemoryCommands(program);
addEraseCommands(program);
addPolicyCommands(program);
addDoctorCommand(program);
addTuiCommand(program);
addAuditGroup(program);

arrangeHelp(program);
await runCommand(program);
