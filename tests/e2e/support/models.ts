import { join } from "node:path";
import type { Fault } from "./proxy";
import { python, scratchFolder } from "./server";

/** Gives the path of a file that make_models.py writes. */
export function makeModels(...flags: string[]): (name: string) => string {
  const folder = scratchFolder();
  python("tests/e2e/support/make_models.py", folder, ...flags);
  return (name) => join(folder, name);
}

/**
 * The real ONNX Runtime for wasm, with code of ours run before each real session is created and
 * before each run (`runs` counts from 1).
 */
export function meddleWithOrt(
  path: string,
  beforeCreate: string,
  beforeRun: string,
): Fault | false {
  const body = `
    import * as ort from "./ort.wasm.min.mjs?real";
    export * from "./ort.wasm.min.mjs?real";
    const { InferenceSession: Session } = ort;
    const { create, prototype: { run } } = Session;
    let runs = 0;
    Session.create = (model, ...rest) => {
      if (model.length) { ${beforeCreate} }
      return create.call(Session, model, ...rest);
    };
    Session.prototype.run = function (...given) {
      runs++;
      ${beforeRun}
      return run.apply(this, given);
    };`;
  const headers = { "content-type": "text/javascript" };
  return path.endsWith("ort.wasm.min.mjs") && { body, headers };
}
