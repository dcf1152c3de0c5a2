const TOKEN_KEY = "tailmark-token";
const IN_FRAGMENT = "#token=";

let token = "";

/** The collector wants a token, or another one. */
export class TokenRefused extends Error {}

export function keepToken(given: string): void {
  token = given.trim();
  try {
    sessionStorage.setItem(TOKEN_KEY, token);
  } catch {
    // Storage is blocked, so a reload asks again.
  }
}

/** Takes the token out of the address, so that a link to a view can be passed on without it. */
export function adoptToken(): void {
  try {
    token ||= sessionStorage.getItem(TOKEN_KEY) ?? "";
  } catch {
    // As above.
  }
  if (!location.hash.startsWith(IN_FRAGMENT)) return;
  const written = location.hash.slice(IN_FRAGMENT.length);
  history.replaceState(null, "", location.pathname + location.search);
  try {
    keepToken(decodeURIComponent(written));
  } catch {
    keepToken(written);
  }
}

/** Throws an error whose message can be shown as it is. */
export async function ask<Answer>(path: string, options: RequestInit = {}): Promise<Answer> {
  if (!token) throw new TokenRefused("");
  const refused = new TokenRefused("The collector did not accept that token. It may have changed.");
  if (!/^[!-~]+$/.test(token)) throw refused;
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The collector cannot be reached. Check that it is running, then try again.");
  });
  if (response.status === 401) throw refused;
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(body?.error ?? `The collector's answer (${response.status}) could not be read.`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
