// One breaker's card.

// A limit is the one reason for which a closed breaker refuses.
const isFull = view => view.running >= view.limit;
const isAnywhere = (view, state) => view.state === state || view.keys?.[state] > 0 || view.fleet?.[state] > 0;
const isHeldInFleet = view => Object.values(view.fleetHolds ?? {}).some(Boolean);

/** The choices of the state control. Each looks at all that a card shows: the breaker, its keys and other instances. */
const CONDITIONS = {
  any: () => true,
  attention: view => !CONDITIONS.closed(view) || CONDITIONS.held(view) || isFull(view),
  open: view => isAnywhere(view, 'OPEN'),
  'half-open': view => isAnywhere(view, 'HALF_OPEN'),
  held: view => view.forced || isHeldInFleet(view),
  closed: view => !isAnywhere(view, 'OPEN') && !isAnywhere(view, 'HALF_OPEN'),
};

function makeCard(name) {
  const card = $('#card').content.firstElementChild.cloneNode(true);
  card.dataset.name = name;
  put($('.name', card), name);
  for (const button of card.querySelectorAll('button')) {
    button.setAttribute('aria-label', `${button.textContent} ${name}`);
    button.onclick = () => beginCommand(name, button.dataset.state);
  }
  $('details', card).ontoggle = () => drawDetail(card);
  return card;
}

function badge(view) {
  if (view.forced) return `HELD ${view.state}`;
  const differs = view.fleet?.OPEN || view.fleet?.HALF_OPEN || isHeldInFleet(view);
  return view.state === 'CLOSED' && differs ? 'CLOSED HERE' : word(view.state);
}

const wasInTroubleBefore = view => view.notClosedSince < view.since;

/** The server keeps the last failure for ever. It explains the state only if failures, not a command, brought that about. */
function failureExplains(view) {
  if (view.state === 'CLOSED' || !view.lastFailure) return false;
  const byCommand = view.forced || view.reason.endsWith('after the hold ended');
  return !byCommand || (wasInTroubleBefore(view) && view.recent?.failure.some(Boolean));
}

function timing(view, now) {
  const start = view.forced ? `Held since ${clockAndAge(view.since, now)}`
    : view.notClosedSince ? `Not closed since ${clockAndAge(view.notClosedSince, now)}`
    : `Since ${clockAndAge(view.since, now)}`;
  const next = view.holdSecondsLeft !== undefined ? `hold ends in ${span(view.holdSecondsLeft)}`
    : view.forced ? 'stays open until someone closes it'
    : view.retryAfterSeconds !== undefined && `next probe in ${span(view.retryAfterSeconds)}`;
  return phrases([
    start,
    view.forced && wasInTroubleBefore(view) && `not closed since ${clockAndAge(view.notClosedSince, now)}`,
    next,
    view.window && (view.window.tooFewCalls ? 'too few calls to judge' : `${view.window.failureRate}% failing`),
    failureExplains(view) && `last failure: ${view.lastFailure.replace(/.*[.$](?=\D)/, '')}`,
  ]);
}

function notes(view, answer) {
  return phrases([
    view.holdScope === 'fleet' && 'A hold for the whole fleet',
    view.holdScope === 'instance' && 'A hold on this instance only: a restart drops it',
    load(view),
    view.waiting > 0 && `${view.waiting} waiting`,
    view.mode === 'observe' && 'Observing: refuses nothing unless forced open',
    (view.keys?.OPEN || view.keys?.HALF_OPEN) && `Keys: ${tally(view.keys)}`,
    answer.fleet && `Fleet: ${view.fleet ? tally(view.fleet, view.fleetHolds) : 'not known'}`,
  ]);
}

function totals({calls}) {
  const count = (number, label) => `${number.toLocaleString()} ${label}`;
  return [
    count(calls.success, 'good'), count(calls.failure, 'failed'), count(calls.rejected, 'refused'),
    calls.wouldReject && count(calls.wouldReject, 'would be refused'),
  ].filter(Boolean).join(', ');
}

function drawChart(card, recent) {
  const steps = recent?.success.map((good, i) => [good, recent.failure[i], recent.rejected[i]]) ?? [];
  const sum = counts => counts.reduce((total, calls) => total + calls, 0);
  const scale = 20 / Math.max(1, ...steps.map(sum));
  card.querySelectorAll('path').forEach((path, layer) => path.setAttribute('d', steps
    .map((step, i) => step[layer] ? `M${i} ${20 - scale * sum(step.slice(0, layer))}h.8v${-scale * step[layer]}h-.8z` : '')
    .join('')));
}

function drawCard(card, view, answer) {
  card.dataset.state = view.state;
  card.dataset.attention = CONDITIONS.attention(view);
  put($('.state', card), badge(view));
  put($('.reason', card), view.reason !== 'started' && localReason(view.reason, answer.now));
  put($('.timing', card), timing(view, answer.now));
  put($('.notes', card), notes(view, answer));
  put($('.totals', card), totals(view));
  card.querySelectorAll('button').forEach(button => button.disabled = !mayForce());
  drawChart(card, view.recent);
}
