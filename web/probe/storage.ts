import { safely } from "./safely";

/** Our keys in the host's localStorage all begin so. */
export const PREFIX = "tailmark:";
export const DEVICE_KEY = `${PREFIX}device`;

/** Read and written as a plain object, so one can stand in where storage is off or blocked. */
export type Shelf = Record<string, string>;

export const openStorage = (): Shelf | undefined => safely(() => localStorage as Shelf);
