import type { Command } from 'commander';

export function addRecoveryCommands(_program: Command): void {}
