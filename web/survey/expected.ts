import type { Budget, Manifest, Plan, Report } from "../documents";

const POWERS_OF_TEN: Record<string, number> = { us: 0, µs: 0, μs: 0, ms: 3, s: 6, min: 7 };

/** "1%" or "0.01", to the same bits as core reads it. Undefined for anything else. */
function share(text: string): number | undefined {
  const [, digits, percent] = /^([\d.]+)\s*(%?)$/.exec(text) ?? [];
  const value = Number(`${digits}${percent ? "e-2" : ""}`);
  return value > 0 && value < 1 ? value : undefined;
}

/** "20ms" or "60hz", as core reads it. Undefined for anything else. */
function readDeadline_us(text: string): number | undefined {
  const [, digits, unit = ""] = /^([\d.]+)\s*(\D+)$/.exec(text) ?? [];
  const value = /^(hz|fps)$/.test(unit)
    ? 1e6 / Number(digits)
    : Number(`${digits}e${POWERS_OF_TEN[unit]}`) * (unit === "min" ? 6 : 1);
  return value >= 1 && value <= 24 * 3600e6 ? Math.floor(value) : undefined;
}

function headlineStage({ workloads }: Plan): string {
  const isWhole = workloads.some(
    ({ load, steps }) => load.kind !== "closed" || steps.length > 1 || steps[0]?.kind !== "onnx",
  );
  return isWhole ? "request" : "inference";
}

/** As core's override_numbers: one takes the place of all, with the strictest one's miss rate. */
function withDeadline(budgets: Budget[], plan: Plan, deadline_us: number): Budget[] {
  const stage = headlineStage(plan);
  const own = plan.budgets.filter((budget) => budget.stage === stage);
  const { miss_rate, confidence } = own.sort((a, b) => a.miss_rate - b.miss_rate)[0] ?? plan;
  const others = budgets.filter((budget) => budget.stage !== stage);
  return [{ stage, deadline_us, miss_rate, confidence, labels: {} }, ...others];
}

/**
 * What Python is going to resolve, as far as it decides which reports are pooled. A device that
 * dies before Python starts must stay in its peers' denominator.
 */
export function expectedWorkload(
  { choices, plan }: Manifest,
  asked: (parameter: string) => string,
): Pick<Report, "workload_key" | "budgets" | "byte_budgets"> {
  const choice = choices.find(
    (one) => one.model.toLowerCase() === asked("model") && one.backend === asked("backend"),
  );
  const deadline_us = readDeadline_us(asked("deadline"));
  const planned = choice?.budgets ?? [];
  const missRate = share(asked("miss_rate") || asked("miss-rate"));
  return {
    workload_key: choice?.workload_key,
    budgets: (deadline_us ? withDeadline(planned, plan, deadline_us) : planned).map((budget) => ({
      ...budget,
      miss_rate: (budget.stage === headlineStage(plan) && missRate) || budget.miss_rate,
      confidence: share(asked("confidence")) ?? budget.confidence,
    })),
    byte_budgets: choice?.byte_budgets,
  };
}
