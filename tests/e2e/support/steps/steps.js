let calls = 0;

export const count = () => ++calls;

/** After the first run and two to warm up, stalls in every tenth request and throws in one. */
export async function stall(call) {
  if (call % 10 === 0) await new Promise((done) => setTimeout(done, 400));
  if (call === 15) throw new Error("planted");
}

export function everyType({ ids, flags }) {
  if (!(ids.data instanceof BigInt64Array) || flags.type !== "bool") throw new Error("types");
  return { ids, flags, bare: new Int16Array([1, -2]), word: "yes" };
}

export function checkPython({ turned, half, flags, total }) {
  const seen = JSON.stringify([turned.dims, [...turned.data], [...half.data], flags.type, total]);
  if (seen !== '[[3,2],[0,3,1,4,2,5],[15360],"bool",-1]') throw new Error(seen);
  return { dims: [1, 640], data: new Float32Array(640) };
}
