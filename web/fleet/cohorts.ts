import type { Cohort, FleetResult } from "../documents";
import { verdictBadge } from "../view/badge";
import { card, element } from "../view/dom";
import { counted, percent, UNKNOWN } from "../view/format";
import { linkTo } from "./address";
import { SHARE_COLUMNS, shareBar } from "./shares";
import { type Column, cutForPrint, table } from "./table";
import { dimensionTitle, stageWords } from "./words";

const MOST_PRINTED = 12;

export function drawCohorts({ cohorts, cohorts_left_out, query }: FleetResult): HTMLElement {
  const title = dimensionTitle(query.by);
  const columns: Column<Cohort>[] = [
    {
      heading: title,
      cell: ({ value, small }) => [
        linkTo({ [query.by]: value }, value),
        small && " ",
        small && element("span", { class: "mark" }, "small"),
      ],
    },
    { heading: "Verdict", kind: "text", cell: ({ shares }) => verdictBadge(shares.verdict) },
    ...SHARE_COLUMNS,
    { heading: "Outcomes", kind: "bar", cell: ({ shares }) => shareBar(shares, query.share) },
    { heading: "Stage to blame", kind: "text", cell: (one) => stageWords(one.stage_to_blame) },
    {
      heading: "Slowest at start",
      kind: "text",
      cell: (one) => stageWords(one.slowest_startup_stage),
    },
    { heading: "Best backend", kind: "text", cell: (one) => one.winning_backend ?? UNKNOWN },
  ];
  const needed = percent(query.share);
  const lead =
    `Worst first. A group passes when its lower bound reaches ${needed}, and fails when its ` +
    "upper bound does not. A small group has too few devices to pass, even if all of them do.";
  const leftOut = `Not shown: ${counted(cohorts_left_out, "smaller group")}. Filter to see them.`;
  return card(
    "cohorts",
    `Devices by ${/^[A-Z][a-z]/.test(title) && !query.by.includes(".") ? title.toLowerCase() : title}`,
    lead,
    ...cutForPrint(table("Groups", columns, cohorts), MOST_PRINTED, "Groups"),
    cohorts_left_out > 0 && element("p", { class: "muted" }, leftOut),
  );
}
