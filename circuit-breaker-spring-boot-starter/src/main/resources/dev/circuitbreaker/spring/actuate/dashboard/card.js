// One breaker's card.

function makeCard(name) {
  const card = $('#card').content.firstElementChild.cloneNode(true);
  card.dataset.name = name;
  put($('.name', card), name);
  for (const button of card.querySelectorAll('button')) {
    button.setAttribute('aria-label', `${button.textContent} ${name}`);
    button.onclick = () => beginCommand(name, button.dataset.state);
  }
  $('details', card).ontoggle = () => {
    toggleDetail(card);
    drawList();
  };
  watchPointer(card);
  return card;
}

const wasInTroubleBefore = view => view.notClosedSince < view.since;

/** The server keeps the last failure for ever. It explains the state only if failures, not a command, brought that about. */
function failureExplains(view) {
  if (view.state === 'CLOSED' || !view.lastFailure) return false;
  const byCommand = view.forced || view.reason.endsWith('after the hold ended');
  return !byCommand || (wasInTroubleBefore(view) && view.recent?.failure.some(Boolean));
}

/** Tells of the breaker or key that the headline is about. */
function timing(view, now) {
  const {attention, since, probeInSeconds, lastCall} = view.condition;
  const start = view.forced ? `Held since ${clockAndAge(view.since, now)}`
    : since ? `${view.condition.label === 'REFUSING' ? 'Refusing' : 'Not closed'} since ${clockAndAge(since, now)}`
    : !attention && `Closed since ${clockAndAge(view.since, now)}`;
  const next = view.holdSecondsLeft !== undefined ? `hold ends in ${span(view.holdSecondsLeft)}`
    : view.forced ? 'stays open until someone closes it'
    : probeInSeconds !== undefined ? `next probe in ${span(probeInSeconds)}`
    : lastCall?.succeeded ? !(view.running >= view.limit) && 'it needs only more good calls to close'
    : (lastCall || view.state !== 'CLOSED') && 'it waits for a good call';
  return phrases([
    start,
    view.forced && wasInTroubleBefore(view) && `not closed since ${clockAndAge(view.notClosedSince, now)}`,
    lastCall && `the last call ${lastCall.succeeded ? 'succeeded' : 'failed'} ${ago(lastCall.at, now)}`,
    next,
    view.window && (view.window.tooFewCalls ? 'too few calls to judge' : `${view.window.failureRate}% failing`),
  ]);
}

function failures(view, now) {
  const last = view.recentFailures?.[0];
  const {calls, failed} = view.recentCalls ?? {};
  const keyFails = view.state === 'CLOSED' && /^(KEY|REPLICA)/.test(view.condition.label);
  return last && (calls || keyFails || failureExplains(view)) && phrases([
    calls > 4 && `${Math.round(100 * failed / calls)}% of the last ${calls.toLocaleString()} calls failed`,
    `last failure ${ago(last.at, now)}: ${inBrief(last)}`,
  ]);
}

function waiting({waiting, canWaitSeconds}) {
  return waiting > 0 && `${waiting} waiting${canWaitSeconds === undefined ? '' : `, for ${span(canWaitSeconds)} more at most`}`;
}

function notes(view, answer) {
  return phrases([
    view.holdScope === 'fleet' && 'A hold for the whole fleet',
    view.holdScope === 'instance' && 'A hold on this instance only: a restart drops it',
    view.holdSetAside && `Set aside here: the fleet's hold, ${view.holdSetAside}`,
    view.refused && `${view.refused.calls.toLocaleString()} refused since ${clock(view.refused.since, answer.now)}`,
    load(view),
    waiting(view),
    view.mode === 'observe' && 'Observing: refuses nothing unless forced open',
    view.replicasLeftOut?.length ? `Replicas left out: ${view.replicasLeftOut.join(', ')}`
      : (view.keys?.OPEN || view.keys?.HALF_OPEN) && `Keys: ${tally(view.keys)}`,
    answer.fleet && `Fleet: ${view.fleet ? tally(view.fleet, view.fleetHolds) : 'not known'}`,
  ]);
}

function totals({calls}) {
  const count = (number, label) => `${number.toLocaleString()} ${label}`;
  return [
    count(calls.success, 'good'), count(calls.failure, 'failed'), count(calls.rejected, 'refused'),
    calls.retried && count(calls.retried, 'retried'),
    calls.wouldReject && count(calls.wouldReject, 'would be refused'),
  ].filter(Boolean).join(', ');
}

/** A breaker that only other instances have comes with a condition, and little else. */
function drawCard(card, view, answer) {
  const {condition} = view;
  const isHere = Boolean(view.calls);
  Object.assign(card.dataset, {attention: condition.attention, urgency: condition.urgency});
  put($('.state', card), condition.label);
  put($('.reason', card), localReason(condition.summary, answer.now));
  put($('.others', card), view.others?.join(' '));
  put($('.timing', card), isHere && timing(view, answer.now));
  put($('.failures', card), failures(view, answer.now));
  put($('.notes', card), notes(view, answer));
  put($('.totals', card), isHere && totals(view));
  card.querySelectorAll('.traffic, details').forEach(part => part.hidden = !isHere);
  $('.actions', card).hidden = !isHere && !view.fleet;
  card.querySelectorAll('button').forEach(button => button.disabled = !mayForce());
  drawChart(card, view.recent, answer.now);
  drawDetail(card, view);
}
