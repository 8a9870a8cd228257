// What `up` and `serve` share as processes.

/** Aborted by the first SIGINT or SIGTERM. From this call on, neither ends the process by itself. */
export function interruption(): AbortController {
  const controller = new AbortController();
  process.on('SIGINT', () => controller.abort()).on('SIGTERM', () => controller.abort());
  return controller;
}

/** Rethrows an error, naming the option to change if it says that a port is taken. */
export function explainListening(option: string): (error: NodeJS.ErrnoException & { port?: number }) => never {
  return (error) => {
    throw error.code === 'EADDRINUSE'
      ? new Error(`Port ${error.port} is in use. Choose another with ${option}.`)
      : error;
  };
}
