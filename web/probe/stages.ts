import type { Facts } from "../documents";
import { now } from "./clock";
import { randomId } from "./recorder";
import { safely, whenSettled } from "./safely";
import type { Sink, Timing } from "./sink";
import type { Probe, RequestStages, StageOptions, Timer } from "./types";

/** Our own hooks may also give facts, which make the stage a bar in the waterfall. */
export type Options = StageOptions & { facts?: Facts };

export interface StageCalls extends Pick<Probe, "request" | "join"> {
  start(name: string, options?: Options): Timer;
  time<T>(name: string, work: () => T, options?: Options): T;
}

/** The calls with which an app times its own stages. They are the same on a page and in a worker. */
export function createStages(sink: Sink): StageCalls {
  const idPrefix = randomId().slice(-8);
  let requests = 0;

  function join(request?: string): RequestStages {
    function start(name: string, options?: Options): Timer {
      const timing: Timing = {
        name,
        labels: options?.labels,
        facts: options?.facts,
        onMiss: options?.onMiss,
        request,
        start_ms: options?.since || 0,
        end_ms: 0,
        failed: false,
      };
      const finish = (failed: boolean): void => {
        if (timing.end_ms) return;
        timing.end_ms = now();
        timing.failed = failed;
        safely(() => sink.end(timing));
      };
      safely(() => sink.begin(timing));
      const timer = { end: () => finish(false), fail: () => finish(true) };
      timing.start_ms ||= now();
      return timer;
    }

    return {
      start,
      time(name, work, options) {
        const timer = start(name, options);
        try {
          return whenSettled(work(), (failed) => (failed ? timer.fail() : timer.end()));
        } catch (error) {
          timer.fail();
          throw error;
        }
      },
      mark: (name) =>
        safely(() => sink.end({ name, request, mark: true, start_ms: 0, end_ms: now() })),
    };
  }

  const { start, time } = join();
  return {
    start,
    time,
    join,
    request(options) {
      const id = idPrefix + ++requests;
      const stages = join(id);
      return { id, ...stages, ...stages.start("request", options) };
    },
  };
}
