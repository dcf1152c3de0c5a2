const leb128 = (n: number): number[] => (n < 128 ? [n] : [(n & 127) | 128, ...leb128(n >> 7)]);
const sized = (bytes: number[]) => [...leb128(bytes.length), ...bytes];
const section = (id: number, bytes: number[]) => [id, ...sized(bytes)];
const text = (name: string) => sized([...Buffer.from(name)]);

/** Exports `answer()`, which returns 42. Padded, since Chromium caches no code for small files. */
export const CACHEABLE_WASM = Buffer.from([
  ...Buffer.from("\0asm\x01\0\0\0"),
  ...section(1, [1, 0x60, 0, 1, 0x7f]), // One type: () -> i32
  ...section(3, [1, 0]), // One function, of that type
  ...section(7, [1, ...text("answer"), 0, 0]),
  ...section(10, [1, ...sized([0, 0x41, 42, 0x0b])]), // i32.const 42; end
  ...section(0, [...text("padding"), ...Array(200_000).fill(0)]),
]);

/** V8 would otherwise wait for megabytes of optimised code before it caches any. */
export const CACHE_AT_ONCE =
  "--js-flags=--wasm-caching-threshold=1 --wasm-caching-hard-threshold=1";
