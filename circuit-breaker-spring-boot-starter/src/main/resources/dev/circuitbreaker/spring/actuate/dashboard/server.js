// Requests. None throws: each gives a reply whose `kind` says what is known.
//
//   answer     the endpoint answered, and `body` is its JSON
//   refusal    a 4xx, so the request was not carried out; `body.error` says why if the endpoint itself refused
//   diversion  a redirect or a page came in place of JSON, as when a session has ended
//   silence    no answer, or a 5xx: the request may or may not have arrived

const READ_TIMEOUT_MS = 4000;
const COMMAND_TIMEOUT_MS = 15000;
// A load balancer picks the instance, so reaching a given one can take several requests.
const COMMAND_TRIES = 30;

// The page's own address is right under any base path, port or proxy prefix.
const pageUrl = location.origin + location.pathname;
const urlOf = name => `${pageUrl.replace(/\/+$/, '')}/${encodeURIComponent(name)}`;

function kindOf(response, body) {
  if (response.type === 'opaqueredirect') return 'diversion';
  if (response.ok) return body.circuitBreakers || body.state ? 'answer' : 'diversion';
  // Some proxies report their own timeout as a 408.
  return response.status >= 400 && response.status < 500 && response.status !== 408 ? 'refusal' : 'silence';
}

function parse(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

async function request(url, options = {}) {
  // Spring Security answers a script that says it is one without making the browser ask for a password.
  const headers = {Accept: 'application/json', 'X-Requested-With': 'XMLHttpRequest', ...options.headers};
  try {
    const response = await fetch(url,
      {cache: 'no-store', redirect: 'manual', signal: AbortSignal.timeout(READ_TIMEOUT_MS), ...options, headers});
    const body = parse(await response.text());
    const kind = kindOf(response, body);
    const cause = kind === 'diversion' ? 'another page answered' : `HTTP ${response.status}`;
    return {kind, cause, body, status: response.status, headers: response.headers};
  } catch (error) {
    return {kind: 'silence', cause: error.name === 'TypeError' ? 'the connection failed' : 'no answer in time', body: {}};
  }
}

/** Asks for the headers that may satisfy CSRF protection, likeliest first. A token dies with its session, so none is kept. */
async function askForTokens(name) {
  const reply = await request(urlOf(name), {headers: {'X-Dashboard-Csrf': 'ask'}});
  const offer = reply.headers?.get('X-Dashboard-Csrf')?.split(' ');
  // Security that is set up for single-page applications wants the cookie's plain token instead.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
  return {reply, tokens: [offer ? {[offer[0]]: offer[1]} : {}, ...(cookie ? [{'X-XSRF-TOKEN': cookie[1]}] : [])]};
}

/** Sends a command. It is repeated only after a refusal, which changed nothing: of the token, or by the wrong instance. */
async function post(name, fields, tokens) {
  const options = {method: 'POST', body: JSON.stringify(fields), signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS)};
  let reply;
  for (let tries = 0, token = 0; tries < COMMAND_TRIES && token < tokens.length; tries++) {
    reply = await request(urlOf(name), {...options, headers: {'Content-Type': 'application/json', ...tokens[token]}});
    if (reply.status === 403) token++;
    else if (reply.status !== 409) break;
  }
  return reply;
}
