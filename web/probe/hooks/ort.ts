import { now } from "../clock";
import { safely, whenSettled, wrap } from "../safely";
import type { Sink } from "../sink";
import type { StageCalls } from "../stages";
import type { LabelValues, Probe } from "../types";

type Feeds = Record<string, { dims?: number[] }>;
type Provider = string | { name: string };
type Hook = (target: never, labels?: LabelValues) => void;

/** Each distinct shape among the inputs, as the survey spells them. */
const shapeOf = (feeds: Feeds): string =>
  [...new Set(Object.values(feeds).map((tensor) => tensor.dims?.join("×")))].join(", ");

export function hookOrt(
  sink: Sink,
  stages: StageCalls,
): Pick<Probe, "ort" | "session" | "pipeline"> {
  // Hooked twice, a run would be counted twice.
  const hooked = new WeakSet<object>();
  const isNew = (target: object): boolean => !hooked.has(target) && !!hooked.add(target);

  function hookSession(session: object, labels?: LabelValues): void {
    if (!isNew(session)) return;
    let runs = 0;
    sink.hook("session.run", true);
    wrap(session, "run", (call, [feeds]: [Feeds]) => {
      const options = { labels: { ...labels, shape: safely(() => shapeOf(feeds)) ?? "" } };
      if (runs++) return stages.time("inference", call, options);
      sink.hook("session.run", false);
      return whenSettled(
        stages.time("inference.first", call, { ...options, facts: {} }),
        (failed) => {
          if (!failed) sink.end({ name: "first_result", start_ms: 0, end_ms: now(), facts: {} });
        },
      );
    });
  }

  function hookPipeline(pipeline: { model?: { sessions?: object } }, labels?: LabelValues): void {
    sink.hook("session.run", true);
    for (const [session, one] of Object.entries(pipeline.model?.sessions ?? {})) {
      hookSession(one, { ...labels, session });
    }
  }

  /** Hooks `target`, or times the function that creates it. A pipeline is itself a function. */
  const adopt =
    (stage: string, hook: Hook) =>
    <T>(target: T, labels?: LabelValues): T => {
      if (typeof target !== "function" || "model" in target) {
        safely(() => hook(target as never, labels));
        return target;
      }
      const made = stages.time(stage, target as () => T, { labels, facts: {} });
      return whenSettled(made, (failed, one) => failed || hook(one as never, labels));
    };

  let runtimeHooked = false;
  return {
    // A hooked runtime already times the creation.
    session: ((target: unknown, labels?: LabelValues) =>
      runtimeHooked && typeof target === "function"
        ? target()
        : adopt("session.create", hookSession)(target, labels)) as Probe["session"],
    pipeline: adopt("model.load", hookPipeline) as Probe["pipeline"],
    ort(ort, labels) {
      safely(() => {
        const { InferenceSession } = ort as { InferenceSession: object };
        sink.hook("InferenceSession.create", true);
        if (!isNew(InferenceSession)) return;
        runtimeHooked = true;
        wrap(InferenceSession, "create", (call, given: { executionProviders?: Provider[] }[]) => {
          sink.hook("InferenceSession.create", false);
          // Given several providers, the runtime does not say which one it took.
          const [only, second] = given.at(-1)?.executionProviders ?? [];
          const backend = only && !second && { backend: (only as { name: string }).name ?? only };
          return adopt("session.create", hookSession)(call, { ...labels, ...backend });
        });
      });
      return ort;
    },
  };
}
