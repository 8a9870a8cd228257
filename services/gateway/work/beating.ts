import { type LiveText, workLimits } from '#contracts/cognition';

export type Report = (beat: { text?: LiveText }) => void;

/** Says now and then that the request is still in hand, so that a worker soon notices a gateway that has died. */
export function beating<Request, Reply>(
  handle: (request: Request, report: Report) => Promise<Reply>,
): (request: Request, report: Report) => Promise<Reply> {
  return (request, report) => {
    const timer = setInterval(report, workLimits.beatMs, {});
    return handle(request, report).finally(() => clearInterval(timer));
  };
}
