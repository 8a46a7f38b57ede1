'use strict';
// Text from the server only ever goes into textContent, so names, keys and reasons stay text.
const SAMPLES = 60;
const MOST_SHOWN = 100;
const RANK = {OPEN: 0, HALF_OPEN: 1, CLOSED: 4};
// The page's own address is right under any base path, port or proxy prefix.
const endpoint = location.origin + location.pathname.replace(/\/+$/, '');
const writable = document.body.dataset.writable === 'true';
const $ = (selector, within = document) => within.querySelector(selector);
const breakers = new Map();
let lastContact = null;
let asked = null;
let fleet = null;

const urlOf = name => `${endpoint}/${encodeURIComponent(name)}`;
const word = state => state.replace('_', '-');
const clock = time => new Date(time).toLocaleString([], Date.now() - new Date(time) < 864e5 ? {timeStyle: 'medium'} : {});
const tally = counts => Object.entries(counts).filter(([, n]) => n).map(([state, n]) => `${n} ${word(state).toLowerCase()}`).join(', ');
const troubled = counts => Boolean(counts && counts.OPEN + counts.HALF_OPEN);
const load = ({limit, running}) => limit === undefined ? '' : `${running} running, limit ${limit}`;
// A limit is the one reason for which a closed breaker refuses.
const full = view => view.running >= view.limit;

function span(seconds) {
  const parts = [[86400, 'd', Infinity], [3600, 'h', 24], [60, 'm', 60], [1, 's', 60]]
    .filter(([size]) => size <= Math.max(1, seconds))
    .map(([size, unit, wrap]) => Math.floor(Math.max(0, seconds) / size) % wrap + unit);
  return parts.slice(0, 2).join(' ');
}

function put(element, text) {
  // Rewriting equal text would drop the reader's selection, and make screen readers repeat it.
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

function request(url, options = {}) {
  const headers = {Accept: 'application/json', ...options.headers};
  return fetch(url, {cache: 'no-store', signal: AbortSignal.timeout(4000), ...options, headers});
}

async function read(url) {
  const response = await request(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

function record(name, view, now) {
  const breaker = breakers.get(name) ?? {name, samples: []};
  const calls = view.calls;
  const totals = [calls.success, calls.failure, calls.rejected + calls.wouldReject];
  if (breaker.totals) {
    const seconds = (now - breaker.at) / 1000;
    const sample = totals.map((total, i) => Math.max(0, total - breaker.totals[i]) / seconds);
    breaker.samples = [...breaker.samples, sample].slice(-SAMPLES);
  }
  breakers.set(name, Object.assign(breaker, {view, totals, at: now}));
}

function rank({view}) {
  if (view.state !== 'CLOSED') return RANK[view.state];
  return troubled(view.keys) || troubled(view.fleet) ? 2 : view.forced || full(view) ? 3 : RANK.CLOSED;
}

function makeCard(breaker) {
  const card = $('#card').content.firstElementChild.cloneNode(true);
  put($('.name', card), breaker.name);
  for (const button of card.querySelectorAll('button')) {
    button.setAttribute('aria-label', `${button.textContent} ${breaker.name}`);
    button.onclick = () => ask(breaker.name, button.dataset.state);
  }
  $('details', card).ontoggle = () => showDetail(breaker);
  return card;
}

function timing(view) {
  const since = `Since ${clock(view.since)} (${span((Date.now() - new Date(view.since)) / 1000)})`;
  const next = view.holdSecondsLeft !== undefined ? `hold ends in ${span(view.holdSecondsLeft)}`
    : view.forced ? 'stays open until someone closes it'
    : view.retryAfterSeconds !== undefined ? `next probe in ${span(view.retryAfterSeconds)}` : '';
  const rate = view.window && (view.window.tooFewCalls ? 'too few calls to judge' : `${view.window.failureRate}% failing`);
  const failure = view.state !== 'CLOSED' && view.lastFailure && `last failure: ${view.lastFailure.replace(/.*[.$](?=\D)/, '')}`;
  return [since, next, rate, failure].filter(Boolean).join(' \u00b7 ');
}

function drawChart(card, samples) {
  const top = Math.max(1, ...samples.map(([good, failed, refused]) => good + failed + refused));
  card.querySelectorAll('path').forEach((path, layer) => path.setAttribute('d', samples.map((sample, i) => {
    const below = sample.slice(0, layer).reduce((sum, calls) => sum + calls, 0);
    return `M${SAMPLES - samples.length + i} ${20 - 20 * below / top}h.8v${-20 * sample[layer] / top}h-.8z`;
  }).join('')));
}

function drawCard(breaker) {
  const {view, totals} = breaker;
  const card = breaker.card ??= makeCard(breaker);
  Object.assign(card.dataset, {state: view.state, forced: view.forced});
  put($('.state', card), (view.forced ? 'HELD ' : '') + word(view.state));
  put($('.reason', card), view.reason === 'started' ? '' : view.reason);
  put($('.timing', card), timing(view));
  put($('.notes', card), [
    load(view),
    view.mode === 'observe' && 'Observing: refuses nothing unless forced open',
    troubled(view.keys) && `Keys: ${tally(view.keys)}`,
    view.fleet && `Fleet: ${tally(view.fleet)}`,
  ].filter(Boolean).join(' \u00b7 '));
  const [good, failed, refused] = totals.map(total => total.toLocaleString());
  put($('.totals', card), `${good} good, ${failed} failed, ${refused} ${view.mode === 'observe' ? 'would be ' : ''}refused`);
  card.querySelectorAll('button').forEach(button => button.disabled = !writable);
  drawChart(card, breaker.samples);
  return card;
}

function draw() {
  const filter = $('#filter').value.trim().toLowerCase();
  const all = [...breakers.values()].sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, [], {numeric: true}));
  const matching = all.filter(({name, view}) => `${name} ${word(view.state)}`.toLowerCase().includes(filter));
  const list = $('#breakers');
  const cards = matching.slice(0, MOST_SHOWN).map(drawCard);
  const focused = document.activeElement;
  [...list.children].filter(card => !cards.includes(card)).forEach(card => card.remove());
  cards.forEach((card, i) => list.children[i] === card || list.insertBefore(card, list.children[i] ?? null));
  if (document.activeElement !== focused) focused.focus({preventScroll: true});

  const inTrouble = all.filter(breaker => rank(breaker) < RANK.CLOSED).length;
  put($('#summary'), !all.length ? 'No breakers yet' : inTrouble ? `Needing attention: ${inTrouble} of ${all.length}` : `All ${all.length} closed`);
  put($('#more'), matching.length > cards.length ? `${matching.length - cards.length} more are not shown. Use the filter to find them.`
    : all.length && !cards.length ? 'Nothing matches the filter.' : '');
  document.title = `${inTrouble ? `(${inTrouble}) ` : ''}Circuit breakers`;
}

function table(title, rows) {
  if (!rows?.length) return [];
  const element = document.createElement('table');
  for (const row of rows) {
    const line = element.insertRow();
    row.forEach(text => line.insertCell().textContent = text);
  }
  return [Object.assign(document.createElement('h3'), {textContent: title}), element];
}

async function showDetail(breaker) {
  if (!breaker.card?.isConnected || !$('details', breaker.card).open) return;
  const detail = await read(urlOf(breaker.name));
  const fresh = document.createElement('div');
  fresh.append(
    ...table('Keys that are not closed', detail.keysNotClosed?.map(key => [key.key, word(key.state), key.reason, load(key)])),
    ...table('Instances', detail.instances?.map(({id, state}) => [id, word(state), id === fleet?.instance ? 'this one' : ''])),
    ...table('History', detail.history.map(change => [
      clock(change.at),
      `${change.from === change.to ? 'stays' : `${word(change.from)} \u2192`} ${word(change.to)}${change.count > 1 ? ` \u00d7${change.count}` : ''}`,
      change.reason,
    ])),
    ...table('Settings', Object.entries(detail.config).map(([key, value]) => [key, String(value)]).filter(([, value]) => value)));
  const shown = $('.detail', breaker.card);
  if (shown.textContent !== fresh.textContent) shown.replaceChildren(...fresh.children);
}

function drawFleet() {
  put($('#fleet'), fleet ? `This is instance ${fleet.instance} of the fleet ${fleet.name}. Calls are its own.` : '');
  put($('#no-redis'), fleet?.connected === false
    ? 'This instance has lost Redis. It still protects and keeps its holds, but cannot see the others, and a command sent here stays here.' : '');
  $('#ask-scope').hidden = $('#ask select').disabled = !fleet;
}

async function refresh() {
  try {
    const answer = await read(endpoint);
    const views = new Map(Object.entries(answer.circuitBreakers));
    lastContact = Date.now();
    [...breakers.keys()].filter(name => !views.has(name)).forEach(name => breakers.delete(name));
    views.forEach((view, name) => record(name, view, lastContact));
    document.body.classList.remove('stale');
    put($('#lost'), '');
    fleet = answer.fleet;
    drawFleet();
    draw();
    await Promise.allSettled([...breakers.values()].map(showDetail));
  } catch (error) {
    document.body.classList.add('stale');
    document.title = 'No contact - Circuit breakers';
    document.querySelectorAll('main button').forEach(button => button.disabled = true);
    put($('#summary'), 'State unknown');
    put($('#lost'), `Lost contact with the application (${error.message}). Trying again.`
      + (lastContact ? ` What you see is from ${clock(lastContact)}.` : ''));
  }
  setTimeout(refresh, 1000);
}

function ask(name, state) {
  asked = {name, state};
  const form = $('#ask form');
  form.reset();
  // Opening defaults to a hold that ends by itself. Closing defaults to protecting again.
  form.duration.value = state === 'open' ? '10m' : '';
  put($('#ask-title'), `${state === 'open' ? 'Open' : 'Close'} ${name}`);
  put($('#ask-effect'), state === 'open'
    ? 'Calls are refused for this long, and then it probes. With no duration it stays open until someone closes it.'
    : 'With no duration it closes and protects again. With one, it stays closed that long, whatever fails.');
  put($('#ask-send'), state === 'open' ? 'Open it' : 'Close it');
  put($('#ask-error'), '');
  $('#ask').showModal();
}

async function post(url, body) {
  const send = token => request(url, {method: 'POST', body: JSON.stringify(body), headers: {'Content-Type': 'application/json', ...token}});
  // Asked for each time, since a token dies with its session.
  const offer = (await request(url, {headers: {'X-Dashboard-Csrf': 'ask'}})).headers.get('X-Dashboard-Csrf')?.split(' ');
  const response = await send(offer && {[offer[0]]: offer[1]});
  // Security that is set up for single-page applications wants the cookie's plain token instead.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
  return response.status === 403 && cookie ? send({'X-XSRF-TOKEN': cookie[1]}) : response;
}

$('#ask form').onsubmit = async event => {
  event.preventDefault();
  const typed = [...new FormData(event.target)].map(([field, value]) => [field, value.trim()]).filter(([, value]) => value);
  try {
    const response = await post(urlOf(asked.name), {state: asked.state, ...Object.fromEntries(typed)});
    const answer = await response.json().catch(() => ({}));
    if (answer.warning) {
      put($('#ask-error'), answer.warning);
    } else if (response.ok && answer.state) {
      $('#ask').close();
    } else {
      put($('#ask-error'), response.status === 400 ? answer.error : `Not done: HTTP ${response.status}. You may lack the right to force breakers.`);
    }
  } catch (error) {
    put($('#ask-error'), `No answer (${error.message}), so it may or may not have been done.`);
  }
};
$('#ask-cancel').onclick = () => $('#ask').close();
$('#filter').oninput = () => document.body.classList.contains('stale') || draw();
$('#read-only').hidden = writable;
refresh();
