import type { Labels } from "../documents";
import { clean } from "./safely";

// https://wicg.github.io/WebApiDevice/device_attributes/
const CALLS = {
  asset_id: "getAnnotatedAssetId",
  serial: "getSerialNumber",
  location: "getAnnotatedLocation",
};
const PATIENCE_MS = 1000;

type Managed = Record<string, (() => Promise<string | undefined>) | undefined>;

/** Tags from a managed Chromebook. None, unless its administrator's policy allows this origin. */
export async function readManagedTags(): Promise<Labels> {
  const { managed } = navigator as { managed?: Managed };
  const tags: Labels = {};
  const reads = Object.entries(CALLS).map(async ([tag, call]) => {
    const value = (await managed?.[call]?.())?.trim();
    if (value) tags[tag] = clean(value);
  });
  const patience = new Promise((done) => setTimeout(done, PATIENCE_MS));
  await Promise.race([Promise.allSettled(reads), patience]);
  return { ...tags };
}
