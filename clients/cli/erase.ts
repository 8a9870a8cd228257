import type { Command } from 'commander';

export function addEraseCommands(_program: Command): void {}
