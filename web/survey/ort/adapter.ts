import type { Facts } from "../../documents";
import { Failure } from "../failure";

interface AdapterInfo {
  vendor: string;
  architecture: string;
  description: string;
  isFallbackAdapter?: boolean;
}

interface Gpu {
  requestAdapter(): Promise<{ info: AdapterInfo } | null>;
}

const SOFTWARE_ADAPTERS = /swiftshader|llvmpipe|lavapipe|basic render|\bwarp\b/i;

/** Fails with the reason when there is no adapter, before the runtime is downloaded for nothing. */
export async function describeAdapter(): Promise<Facts> {
  if (!isSecureContext)
    throw new Failure("webgpu_needs_https", "The page is not a secure context.");
  const { gpu } = navigator as { gpu?: Gpu };
  if (!gpu) throw new Failure("no_webgpu", "navigator.gpu is missing.");
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Failure("no_webgpu", "requestAdapter() gave no adapter.");
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  const name = [vendor, architecture, description].filter(Boolean).join(" ").slice(0, 200);
  return {
    adapter: name || null,
    software_adapter: SOFTWARE_ADAPTERS.test(name) || (isFallbackAdapter ?? null),
  };
}
