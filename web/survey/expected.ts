import type { Manifest, Report } from "../documents";

/** "1%" or "0.01", to the same bits as core reads it. Undefined for anything else. */
function share(text: string): number | undefined {
  const [, digits, percent] = /^([\d.]+)\s*(%?)$/.exec(text) ?? [];
  const value = Number(`${digits}${percent ? "e-2" : ""}`);
  return value > 0 && value < 1 ? value : undefined;
}

/**
 * What Python is going to resolve, as far as it decides which reports are pooled. A device that
 * dies before Python starts must stay in its peers' denominator.
 */
export function expectedWorkload(
  { choices }: Manifest,
  asked: (parameter: string) => string,
): Pick<Report, "workload_key" | "budgets"> {
  const choice = choices.find(
    (one) => one.model.toLowerCase() === asked("model") && one.backend === asked("backend"),
  );
  const budgets = choice?.budgets ?? [];
  const headline = budgets.some(({ stage }) => stage === "request") ? "request" : "inference";
  const missRate = share(asked("miss_rate") || asked("miss-rate"));
  return {
    workload_key: choice?.workload_key,
    budgets: budgets.map((budget) => ({
      ...budget,
      miss_rate: (budget.stage === headline && missRate) || budget.miss_rate,
      confidence: share(asked("confidence")) ?? budget.confidence,
    })),
  };
}
