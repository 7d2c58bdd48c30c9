// Paths are relative, so the page also works under a proxy's prefix.

export const credentials = { key: "" };

export async function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  if (credentials.key) headers.Authorization = `Bearer ${credentials.key}`;
  const reply = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({}));
  const message = detail ?? `The server answered ${reply.status}.`;
  throw Object.assign(new Error(message), { status: reply.status });
}

export function curlCommand(body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const key = credentials.key ? ' -H "Authorization: Bearer $TWIGLINE_API_KEY"' : "";
  return `curl ${quoted(new URL("v1/parse", location).href)}${key} -d ${quoted(JSON.stringify(body))}`;
}
