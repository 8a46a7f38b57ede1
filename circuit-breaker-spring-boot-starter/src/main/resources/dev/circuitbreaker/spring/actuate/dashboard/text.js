// Words and times. Text from the server only ever goes into textContent, so names, keys and reasons stay text.

const $ = (selector, within = document) => within.querySelector(selector);
const element = (tag, textContent) => Object.assign(document.createElement(tag), {textContent});
const word = state => state.replace('_', '-');
const phrases = parts => parts.filter(Boolean).join(' \u00b7 ');
/** A key tells only of the calls that are running under a limit. */
function load({inFlight, running, limit, keys}) {
  const calls = inFlight ?? running;
  return calls !== undefined && `${calls} in flight${limit === undefined ? '' : `, limit ${limit}${keys ? ' for each key' : ''}`}`;
}

/** Shows the text, or hides the element if there is none. */
function put(target, text) {
  // Rewriting equal text would drop the reader's selection, and make screen readers repeat it.
  if (target.textContent !== (text || '')) target.textContent = text || '';
  target.hidden = !text;
}

/** Writes a length of time as a command may give it, such as 9m 58s. */
function span(seconds) {
  const parts = [[86400, 'd', Infinity], [3600, 'h', 24], [60, 'm', 60], [1, 's', 60]]
    .filter(([size]) => size <= Math.max(1, seconds))
    .map(([size, unit, wrap]) => Math.floor(Math.max(0, seconds) / size) % wrap + unit);
  return parts.slice(0, 2).join(' ');
}

/** Writes a time in the reader's zone, with the date unless that is today's. `now` is always the server's clock. */
function clock(time, now) {
  const date = new Date(time);
  return date.toDateString() === new Date(now).toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

const clockAndAge = (time, now) => `${clock(time, now)} (${span((new Date(now) - new Date(time)) / 1000)})`;

const ago = (time, now) => `${span((new Date(now) - new Date(time)) / 1000)} ago`;

/** Writes a failure, such as "HTTP 500 from pay:443 after 12 ms". */
function inBrief({exception, status, host, key, millis}) {
  const type = exception.replace(/.*[.$](?=\D)/, '');
  return [
    status ? `HTTP ${status}` : type, host && `from ${host}`, key !== undefined && key !== host && `for key ${key || '""'}`,
    millis !== undefined && `after ${millis.toLocaleString()} ms`,
  ].filter(Boolean).join(' ');
}

/** The server words a hold's end in UTC. What the operator wrote after it is left as it is. */
const localReason = (reason, now) =>
  reason.replace(/^(held \w+ until )(\d{4}-[\d-]+T[\d:]+Z)/, (all, start, end) => start + clock(end, now));

/** Writes counts by state, such as "2 open (1 held), 3 closed". */
const tally = (counts, held) => Object.entries(counts)
  .filter(([, count]) => count)
  .map(([state, count]) => `${count} ${word(state).toLowerCase()}${held?.[state] ? ` (${held[state]} held)` : ''}`)
  .join(', ');
